// The stand-in for bash and its commands is just-bash. Its `python` is the worker's own.
import { forShell } from "./disk.js";
import { Bash, defineCommand } from "./vendor/just-bash.js";

const NOT_FOUND = /: command not found$/m;
const EXPLANATION = "The browser's shell has Python and the common file and text commands, and no other programs.\n";

// just-bash hands a command its input with one character for each byte.
function decoded(input) {
  return new TextDecoder().decode(Uint8Array.from(input, (char) => char.charCodeAt(0)));
}

// just-bash's rg would ignore case where ripgrep does not.
function ripgrep(args, context) {
  return context.origCommand(["--case-sensitive", ...args]);
}

export async function runShell({ pid, line, args, cwd, env, stdin }, FS, terminal) {
  function checkAlive() {
    if (!terminal.is_running(pid)) throw new Error("The shell was killed.");
  }

  function python(args, context) {
    const job = { pid, args, cwd: context.cwd, env: { ...env, ...context.exportedEnv }, stdin: decoded(context.stdin) };
    return new Promise((resolve) => terminal.python_for_shell(JSON.stringify(job), (result) => resolve(JSON.parse(result))));
  }

  try {
    const bash = new Bash({
      fs: forShell(FS, cwd, checkAlive),
      cwd,
      env: { ...env, PWD: cwd },
      customCommands: [defineCommand("python", python), defineCommand("python3", python), defineCommand("rg", ripgrep)],
      defenseInDepth: false, // it is for Node, and would lock the globals that Pyodide uses
    });
    const { stdout, stderr, exitCode } = await bash.exec(line, { args, stdin, rawScript: true });
    return { stdout, stderr: NOT_FOUND.test(stdout + stderr) ? stderr + EXPLANATION : stderr, exitCode };
  } catch (error) {
    return { stdout: "", stderr: `The browser's shell could not run that: ${error.message}\n`, exitCode: 126 };
  }
}
