// In place of the packages that the shell wants for gzip and for HTML, which are not shipped.
function absent() {
  throw new Error("this command does not work in the browser");
}
export { absent as default, absent as gunzipSync, absent as gzipSync };
export const constants = {};
