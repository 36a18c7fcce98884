// Bundles the extension and packs it with a server binary: package.mjs BINARY OUT.vsix [TARGET]
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const source = path.resolve(import.meta.dirname, "..");

/** The licences of the libraries that went into the bundles. */
async function notices(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = inputs.flatMap(
    (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
  );
  let text = "";
  for (const folder of [...new Set(folders)].sort()) {
    const files = await fs.readdir(path.join(source, folder));
    for (const file of files.filter((name) => /^licen[cs]e/i.test(name))) {
      const licence = await fs.readFile(path.join(source, folder, file), "utf8");
      text += `# ${folder.split("node_modules/").at(-1)}\n\n${licence}\n\n`;
    }
  }
  return text;
}

function bundle(outdir) {
  const shared = { absWorkingDir: source, outdir, bundle: true, minify: true, metafile: true };
  return Promise.all([
    build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] }),
    build({
      ...shared,
      entryPoints: ["whiteboard.tsx", "search.tsx", "style.css"].map(
        (name) => `src/webview/${name}`,
      ),
      // Every browser that runs VS Code takes the first of KaTeX's three font formats.
      loader: { ".woff2": "file", ".woff": "empty", ".ttf": "empty" },
    }),
  ]);
}

const [binary, vsix, target = `${process.platform}-${process.arch}`] = process.argv.slice(2);
if (!binary || !vsix) {
  console.error("usage: npm run package -- BINARY OUT.vsix [TARGET]");
  process.exit(2);
}
// npm runs scripts in the package's folder; the arguments are relative to where it was called.
const given = (file) => path.resolve(process.env.INIT_CWD ?? ".", file);

const stage = await fs.mkdtemp(path.join(os.tmpdir(), "amends-vsix-"));
try {
  const builds = await bundle(path.join(stage, "out"));
  await fs.writeFile(path.join(stage, "NOTICES.txt"), await notices(builds));
  for (const file of ["package.json", "README.md", "media", "../../LICENSE"]) {
    await fs.cp(path.join(source, file), path.join(stage, path.basename(file)), {
      recursive: true,
    });
  }
  const server = path.join(stage, "server", target.startsWith("win32") ? "amends.exe" : "amends");
  await fs.cp(given(binary), server, { dereference: true });
  await fs.chmod(server, 0o755);
  await fs.writeFile(path.join(stage, ".vscodeignore"), "");
  await createVSIX({
    cwd: stage,
    packagePath: given(vsix),
    target,
    dependencies: false,
    allowMissingRepository: true,
  });
} finally {
  await fs.rm(stage, { recursive: true });
}
