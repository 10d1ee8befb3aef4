// Makes the server send each response only once it is whole, as NestJS does.
import { ServerResponse } from "node:http";

const { end } = ServerResponse.prototype;
ServerResponse.prototype.write = function (chunk) {
  (this.chunks ??= []).push(chunk);
};
ServerResponse.prototype.end = function () {
  return end.call(this, Buffer.concat(this.chunks));
};
