const PLACEHOLDER = '{unit}';

/** The variable that holds a unit's name. */
export const UNIT_VARIABLE = 'BELAY_UNIT';

export function taskFor(task: string, unit: string): string {
  return task.includes(PLACEHOLDER)
    ? task.replaceAll(PLACEHOLDER, () => unit)
    : `${task}\n\nYour unit is: ${unit}`;
}

/** Turns each `{unit}` into the variable, quoted to suit where it stands. The name itself never enters the line. */
export function commandFor(command: string): string {
  const expansions = {
    none: `"$${UNIT_VARIABLE}"`,
    '"': `\${${UNIT_VARIABLE}}`,
    "'": `'"$${UNIT_VARIABLE}"'`,
  };
  // A `$(…)` starts its quoting afresh, even between double quotes.
  const quotes: (keyof typeof expansions)[] = ['none'];
  return command.replace(/\{unit\}|\\[^']|\\?'|"|\$?\(|\)/gs, (token) => {
    const quote = quotes.at(-1) ?? 'none';
    if (token === PLACEHOLDER) return expansions[quote];
    if (quote === "'") {
      if (token.endsWith("'")) quotes.pop();
    } else if (token === '$(' || (token === '(' && quote === 'none')) quotes.push('none');
    else if (token === quote || (token === ')' && quote === 'none' && quotes.length > 1)) quotes.pop();
    else if (quote === 'none' && (token === '"' || token === "'")) quotes.push(token);
    return token;
  });
}
