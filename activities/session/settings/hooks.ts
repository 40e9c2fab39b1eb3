import * as z from 'zod';

// The shape is Claude Code's, so that its hooks can be pasted in.

const hook = z.strictObject({
  type: z.literal('command', 'Belay runs only hooks of the type "command"').optional(),
  command: z.string().min(1),
  timeout: z.number().positive().max(86_400).optional(),
  statusMessage: z.string().optional(),
  unsandboxed: z.boolean().optional(),
});

const groups = z
  .array(
    z.strictObject({
      matcher: z
        .string()
        .max(1000)
        .refine(isMatcher, 'expected tool names such as Edit|Write, or a regular expression')
        .optional(),
      hooks: z.array(hook),
    }),
  )
  .default([]);

export const hooksSchema = z.strictObject({ PreToolUse: groups, PostToolUse: groups, Stop: groups });

export type Hooks = z.output<typeof hooksSchema>;
export type Hook = z.output<typeof hook>;

/** The hooks of these groups that apply to a tool, by either of its names. */
export function hooksFor(all: Hooks[keyof Hooks], tool: { name: string; claudeName?: string }): Hook[] {
  const names = [tool.name, tool.claudeName ?? tool.name];
  return all
    .filter(({ matcher }) => names.some((name) => pattern(matcher).test(name)))
    .flatMap(({ hooks }) => hooks);
}

export function hasHooks({ PreToolUse, PostToolUse }: Hooks, tool: Parameters<typeof hooksFor>[1]): boolean {
  return hooksFor([...PreToolUse, ...PostToolUse], tool).length > 0;
}

/** Plain names must match whole, so that `Write` does not catch `TodoWrite`. */
function pattern(matcher = ''): RegExp {
  const text = matcher.trim();
  if (text === '' || text === '*') return /^/;
  return new RegExp(/^[\w\s|,-]+$/.test(text) ? `^(${text.split(/[\s|,]+/).join('|')})$` : text, 'i');
}

function isMatcher(matcher: string): boolean {
  try {
    return Boolean(pattern(matcher));
  } catch {
    return false;
  }
}
