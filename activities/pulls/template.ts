// A repository's template for pull requests, found as a forge finds it: in a few folders, by a name in any case.
import type { Repo } from '../workspace/repo.ts';
import { listFolders, readTreeFile, treeFiles } from '../workspace/tree-files.ts';

const TEMPLATE_FOLDERS = ['.forgejo/', '.gitea/', '.github/', '', 'docs/'];
const TEMPLATE_NAME = 'pull_request_template';

export async function readTemplate(repo: Repo, commit: string): Promise<string | undefined> {
  const list = async (folders: string[]): Promise<string[]> =>
    [...(await listFolders(repo, commit, folders)).values()].flat().map(({ path }) => path);
  const top = await list(['']);
  const inFolders = await list(top.filter((path) => TEMPLATE_FOLDERS.includes(`${path.toLowerCase()}/`)));
  const named = [...top, ...inFolders].filter((path) => path.toLowerCase().includes(TEMPLATE_NAME));
  const files = await treeFiles(repo, commit, named);
  const chosen = chooseTemplate(files.map(({ path }) => path).sort());
  const file = files.find(({ path }) => path === chosen);
  return file && readTreeFile(repo, file);
}

/** A folder of templates counts only if it leaves no choice. */
function chooseTemplate(candidates: string[]): string | undefined {
  const stems = TEMPLATE_FOLDERS.map((folder) => folder + TEMPLATE_NAME);
  const files = stems.flatMap((stem) =>
    ['.md', '.txt', ''].flatMap((ending) =>
      candidates.filter((path) => path.toLowerCase() === stem + ending),
    ),
  );
  const onlyChoices = stems.flatMap((stem) => {
    const choices = candidates.filter(
      (path) => path.toLowerCase().startsWith(stem) && /^\/[^/]+\.md$/i.test(path.slice(stem.length)),
    );
    return choices.length === 1 ? choices : [];
  });
  return files[0] ?? onlyChoices[0];
}
