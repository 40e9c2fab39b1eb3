/** Whether `--repo` names a repository by a URL, scp's `user@host:path` included, rather than by a folder. */
export function isGitUrl(repo: string): boolean {
  return /^((https?|ssh|git|file):\/\/|\w[\w.-]*@[\w.-]+:)/i.test(repo);
}
