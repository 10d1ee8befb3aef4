// The web UI imports node:sqlite, which came with Node 22, and never uses it.
import { register } from "node:module";

const hooks = `export const resolve = (name, context, next) =>
  next(name === "node:sqlite" ? "data:text/javascript,export default {}" : name, context);`;
register(`data:text/javascript,${encodeURIComponent(hooks)}`);
