// Python's file system, which lives in the worker's memory, as the shell and the page need it.
export const ROOT = "/minicoder";
const CODES = { 2: "EACCES", 20: "EEXIST", 28: "EINVAL", 31: "EISDIR", 32: "ELOOP", 44: "ENOENT", 54: "ENOTDIR", 55: "ENOTEMPTY" };

export function write(FS, path, content) {
  FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  FS.writeFile(path, content);
}

function namesIn(FS, folder) {
  return FS.readdir(folder).filter((name) => name !== "." && name !== "..").sort();
}

export function* walk(FS, folder) {
  for (const name of namesIn(FS, folder)) {
    const path = `${folder}/${name}`;
    yield path;
    if (FS.isDir(FS.lstat(path).mode)) yield* walk(FS, path);
  }
}

function resolvePath(base, path) {
  const parts = [];
  for (const part of (path.startsWith("/") ? path : `${base}/${path}`).split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

function isBinary(options) {
  return ["binary", "latin1"].includes(options?.encoding ?? options);
}

function toBytes(content, options) {
  if (typeof content !== "string") return content;
  if (isBinary(options)) return Uint8Array.from(content, (char) => char.charCodeAt(0));
  return new TextEncoder().encode(content);
}

function toText(bytes, options) {
  if (isBinary(options)) return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
}

// just-bash's IFileSystem. `checkAlive` throws once the shell has been killed, so that it changes no more.
export function forShell(FS, folder, checkAlive) {
  const exists = (path) => FS.analyzePath(path).exists;
  const describe = ({ mode, size, mtime, dev, ino }) => ({
    isFile: FS.isFile(mode), isDirectory: FS.isDir(mode), isSymbolicLink: FS.isLink(mode),
    mode: mode & 0o7777, size, mtime, dev, ino,
  });

  function read(path) {
    if (FS.isDir(FS.stat(path).mode)) throw new FS.ErrnoError(31);
    return FS.readFile(path);
  }

  function remove(path, options = {}) {
    if (options.force && !FS.analyzePath(path, true).exists) return;
    if (!FS.isDir(FS.lstat(path).mode)) return FS.unlink(path);
    if (options.recursive) namesIn(FS, path).forEach((name) => remove(`${path}/${name}`, options));
    FS.rmdir(path);
  }

  function copy(from, to, options = {}) {
    if (!options.recursive || !FS.isDir(FS.stat(from).mode)) return FS.writeFile(to, read(from));
    const names = namesIn(FS, from);
    FS.mkdirTree(to);
    names.forEach((name) => copy(`${from}/${name}`, `${to}/${name}`, options));
  }

  const operations = {
    exists,
    readFile: (path, options) => toText(read(path), options),
    readFileBuffer: read,
    writeFile: (path, content, options) => FS.writeFile(path, toBytes(content, options)),
    appendFile: (path, content, options) => FS.writeFile(path, toBytes(content, options), { flags: "a" }),
    stat: (path) => describe(FS.stat(path)),
    lstat: (path) => describe(FS.lstat(path)),
    mkdir: (path, options) => (options?.recursive ? FS.mkdirTree(path) : FS.mkdir(path)),
    readdir: (path) => namesIn(FS, path),
    rm: remove,
    cp: copy,
    mv: (from, to) => FS.rename(from, to),
    chmod: (path, mode) => FS.chmod(path, mode),
    symlink: (target, path) => FS.symlink(target, path),
    readlink: (path) => FS.readlink(path),
    realpath: (path) => FS.lookupPath(path, { follow: true }).path,
    utimes: (path, read, written) => FS.utime(path, read.getTime(), written.getTime()),
    link() {
      throw new Error("hard links do not work in the browser");
    },
  };

  const disk = { resolvePath, getAllPaths: () => [...walk(FS, folder)] };
  for (const [name, operation] of Object.entries(operations)) {
    disk[name] = async (path, ...rest) => {
      checkAlive();
      try {
        return operation(path, ...rest);
      } catch (error) {
        if (error.errno === undefined) throw error;
        const code = CODES[error.errno] ?? "EIO";
        throw Object.assign(new Error(`${code}: ${name} '${path}'`), { code });
      }
    };
  }
  return disk;
}
