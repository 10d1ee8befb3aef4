import { createTestSuite } from "@workflow/world-testing";

createTestSuite("worldgate-world");
