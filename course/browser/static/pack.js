// Download a pack that build.py made, and give its files as a Map from name to bytes.
export async function fetchPack({ url }, onBytes = () => {}) {
  const response = await fetch(new URL(url, import.meta.url));
  if (!response.ok) throw new Error(`${url} could not be fetched (${response.status}).`);
  const counter = new TransformStream({
    transform(chunk, onward) {
      onBytes(chunk.length);
      onward.enqueue(chunk);
    },
  });
  const plain = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(plain).arrayBuffer());

  let start = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const files = new Map();
  for (const [name, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)))) {
    files.set(name, bytes.subarray(start, start + size));
    start += size;
  }
  return files;
}
