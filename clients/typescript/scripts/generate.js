// Writes src/schema.ts from the description that a real server gives.
import { writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";
import { Server } from "../test/server.js";

const server = await new Server().start();
const response = await fetch(`${server.url}/openapi.json`);
const text = await response.text();
await server.remove();

// The examples would make up most of the file, and say nothing of types.
const isExample = (name, value) => name === "examples" && "example" in value;
const description = JSON.parse(text, (name, value) => (isExample(name, value) ? undefined : value));
const types = await openapiTS(description, {
  defaultNonNullable: false,
  rootTypes: true,
  rootTypesNoSchemaPrefix: true,
});
const notice = "// Generated from /openapi.json by `.ci/typescript --update`. Do not edit.\n";
await writeFile(new URL("../src/schema.ts", import.meta.url), notice + astToString(types));
