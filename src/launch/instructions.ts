import { readUserInstructions } from '../../activities/conversation/prompt/instructions/user.ts';
import type { Policy } from '../../activities/permissions/policy.ts';
import type { Spec } from '../../activities/session/spec.ts';
import { splitEnvironment } from '../../activities/system/environment.ts';
import { maskSecrets } from '../../activities/system/secrets.ts';
import type { Host } from './order.ts';

/** The spec with the text of the user's own instructions, which a worker on another host could not read. */
export async function withUserInstructions(
  spec: Spec,
  { env, home }: Pick<Host, 'env' | 'home'>,
): Promise<Spec> {
  const getPolicy = async (): Promise<Policy> => {
    const { policyOf } = await import('../../activities/jobs/policy.ts');
    const { atCheckout } = await import('../../activities/workspace/preview.ts');
    const atLaunch = { ...spec, workspace: atCheckout(spec.workspace) };
    return policyOf({ session: { spec: 'launch' }, spec: atLaunch, home }, 'auto');
  };
  const found = await readUserInstructions(home.root, spec.userHome, getPolicy);
  if (!found) return spec;
  const { secrets } = splitEnvironment(env, spec.settings.passEnv);
  const sections = found.sections.map((text) => maskSecrets(text, secrets));
  return { ...spec, userInstructions: { ...found, sections } };
}
