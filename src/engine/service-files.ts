// The text of a systemd user unit and of a launchd agent.

export interface Service {
  name: string;
  command: string[];
  env: Record<string, string>;
}

export function systemdUnit({ command, env }: Service): string {
  return [
    '[Unit]',
    'Description=Belay engine',
    '',
    '[Service]',
    // Variables are expanded in a command's arguments, but not in its program or in Environment=.
    `ExecStart=${command.map((word, index) => quote(index ? word.split('$').join('$$') : word)).join(' ')}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
    'Restart=on-failure',
    '# Commands that sessions are running must outlive the supervisor.',
    'KillMode=process',
    '',
    '[Install]',
    'WantedBy=default.target',
    '',
  ].join('\n');
}

/** See systemd.syntax(7): quotes take C's escapes, as JSON's do, and % starts a specifier. */
function quote(text: string): string {
  return JSON.stringify(text).replaceAll('%', '%%');
}

export function launchdAgent({ name, command, env }: Service): string {
  const variables = Object.entries(env).map(([key, value]) => element('key', key) + element('string', value));
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${element('string', name)}
  <key>ProgramArguments</key><array>${command.map((word) => element('string', word)).join('')}</array>
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
}

function element(tag: string, text: string): string {
  return `<${tag}>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</${tag}>`;
}
