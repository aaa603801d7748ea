// Runs the real server for a test. MILLRACE_BINARY names the program.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const adminKey = "the-admin-key-of-the-tests";

export class Server {
  url = "http://127.0.0.1:0";
  #folder;
  #process;

  /** Starts it. After a kill, it has the same port and data as before. */
  async start() {
    this.#folder ??= await mkdtemp(join(tmpdir(), "millrace-"));
    const flags = ["--data", this.#folder, "--listen", new URL(this.url).host, "--outbound-allow", "127.0.0.1/32"];
    this.#process = spawn(process.env.MILLRACE_BINARY ?? "millrace", ["serve", ...flags, "--log-format", "json"], {
      env: { PATH: process.env.PATH, MILLRACE_ADMIN_KEY: adminKey },
      stdio: ["ignore", "ignore", "pipe"],
    });
    const log = createInterface(this.#process.stderr);
    this.url = await new Promise((resolve, reject) => {
      this.#process.on("error", reject);
      this.#process.on("exit", (code) => reject(new Error(`The server ended with ${code}.`)));
      log.on("line", (line) => line.includes('"msg":"listening"') && resolve(JSON.parse(line).url));
    });
    return this;
  }

  async kill() {
    this.#process.kill("SIGKILL");
    await once(this.#process, "exit");
  }

  async remove() {
    await this.kill();
    await rm(this.#folder, { recursive: true });
  }
}
