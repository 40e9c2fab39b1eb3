// Who may push. Gitea tells only an admin another's permission, so it is worked out from what any writer may see.
import * as z from 'zod';
import { Identified, User, type Client } from './client.ts';

const Team = Identified.extend({
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
type Team = z.infer<typeof Team>;
const Permission = z.object({ permission: z.string() });
const Role = z.object({ is_owner: z.boolean() });

/** What cannot be shown counts as no. */
export async function canWrite(client: Client, login: string): Promise<boolean> {
  // Assignees are those who may push, and also the members of teams that may not.
  if (!(await isAssignee(client, login))) return false;
  const teams = await listTeams(client);
  const readers = teams.filter((team) => !canPush(team));
  if (readers.length === 0) return true;

  const user = encodeURIComponent(login);
  return (
    (await hasOwnPermission(client, user, readers)) ||
    (await isInAnyTeam(client, user, teams.filter(canPush))) ||
    (await ownsOrganization(client, user)) ||
    // An assignee from outside the organization is in no team.
    (await isOutsideOrganization(client, user))
  );
}

async function isAssignee(client: Client, login: string): Promise<boolean> {
  const assignees = await client.request(`${client.repoUrl}/assignees`, z.array(User));
  return assignees.some((user) => user.id > 0 && user.login.toLowerCase() === login.toLowerCase());
}

async function listTeams(client: Client): Promise<Team[]> {
  const reply = await client.send(`${client.repoUrl}/teams`);
  // 405 says that the repository belongs to no organization.
  return reply.status === 405 ? [] : client.parse(reply, z.array(Team));
}

function canPush({ permission, units_map }: Team): boolean {
  return ['admin', 'owner'].includes(permission) || isWriteLevel(units_map?.['repo.code']);
}

function isWriteLevel(level = ''): boolean {
  return ['write', 'admin', 'owner'].includes(level);
}

/** A level that one of `readers` also has proves nothing: a team's may come from its right to issues alone. */
async function hasOwnPermission(client: Client, user: string, readers: Team[]): Promise<boolean> {
  const own = await client.getIfShown(`${client.repoUrl}/collaborators/${user}/permission`, Permission);
  return isWriteLevel(own?.permission) && !readers.some((team) => team.permission === own?.permission);
}

async function isInAnyTeam(client: Client, user: string, teams: Team[]): Promise<boolean> {
  for (const { id } of teams)
    if (await client.getIfShown(`${client.apiUrl}/teams/${id}/members/${user}`, User)) return true;
  return false;
}

async function ownsOrganization(client: Client, user: string): Promise<boolean> {
  const url = `${client.apiUrl}/users/${user}/orgs/${encodeURIComponent(client.access.owner)}/permissions`;
  return (await client.getIfShown(url, Role))?.is_owner ?? false;
}

async function isOutsideOrganization(client: Client, user: string): Promise<boolean> {
  const url = `${client.apiUrl}/orgs/${encodeURIComponent(client.access.owner)}`;
  if (!(await client.getIfShown(url, Identified))) return false;
  // Only a member's token is told 404. Others are redirected.
  return (await client.send(`${url}/members/${user}`)).status === 404;
}
