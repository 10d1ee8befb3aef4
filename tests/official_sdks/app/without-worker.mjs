// Leaves the server with only its flow route.
import { getWorld } from "workflow/runtime";

(await getWorld()).start = async () => {};
