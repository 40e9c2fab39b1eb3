// What must hold of a task once it has ended, however it was treated.
import { git } from '../support/repo.ts';
import { FIRST_LINE, linesOf, messageOf, outputOf, SCRIPTED_LINE } from './tasks.ts';

/** Returns what is wrong, how many steps were taken, and how many commands were lost. */
export function checkTask(task, conversations) {
  const checked = task.journals.map((journal) => checkJournal(task, journal, conversations));
  return {
    problems: [...checked.flatMap(({ problems }) => problems), ...checkRepo(task)],
    steps: checked.reduce((sum, { steps }) => sum + steps, 0),
    lost: checked.reduce((sum, { lost }) => sum + lost, 0),
  };
}

function checkJournal({ id, repo, runnerWasKilled }, { file, steps, isScripted }, conversations) {
  const journal = git(repo, 'show', `belay/${id}:${file}`).split('\n');
  const taken = stepsWithResults(file, conversations);
  const problems = [];
  const expected = isScripted ? [FIRST_LINE, SCRIPTED_LINE] : [FIRST_LINE];
  let lost = 0;

  for (const { step, read, result } of taken) {
    const complain = (what) => problems.push(`${step.name}: ${what}: ${JSON.stringify(result)}`);
    const seen = read?.text.match(/(?<=^ *\d+\t).*/gm);
    if (seen?.join() !== expected.join()) problems.push(`${step.name}: it read ${seen}, and not ${expected}`);
    if (step.kind === 'edit' || step.kind === 'delegate') {
      if (!result || result.isError) complain(`the ${step.kind} was not reported as done`);
      if (step.kind === 'edit') expected.splice(1, 0, ...linesOf(step));
    } else if (result?.text.includes('was lost')) {
      lost++;
      if (!runnerWasKilled) complain('the command was lost, though no runner was killed');
      // It may have got anywhere, but the model must hear that it changed the file.
      const written = linesOf(step).filter((line) => journal.includes(line));
      if (written.length > 0 && !result.text.includes(`${file} (`)) complain('the changed file is not named');
      expected.push(...written);
    } else {
      if (result?.text !== outputOf(step)) complain("the model did not get the command's output");
      expected.push(...linesOf(step));
    }
  }
  if (journal.join() !== expected.join())
    problems.push(`${file} holds\n  ${journal}\nand not\n  ${expected}`);

  const heard = JSON.stringify(conversations.get(file).messages);
  for (const step of steps.filter(({ kind }) => kind === 'message')) {
    const times = heard.split(messageOf(step)).length - 1;
    if (times !== 1) problems.push(`${step.name}: the model got the message ${times} times.`);
  }
  return { problems, steps: taken.length, lost };
}

function checkRepo({ id, repo, journals }) {
  const files = journals.map(({ file }) => file);
  const facts = [
    [
      'the files on the branch are',
      git(repo, 'ls-tree', '-r', '--name-only', `belay/${id}`),
      files.join('\n'),
    ],
    ['the number of commits is', git(repo, 'rev-list', '--count', `main..belay/${id}`), String(files.length)],
    ["the user's checkout has", git(repo, 'status', '--porcelain'), ''],
  ];
  return facts
    .filter(([, found, wanted]) => found !== wanted)
    .map(([what, found]) => `${id}: ${what} ${found}`);
}

/** The steps in the order that they were taken, a subagent's among them, each with what the model was told. */
function stepsWithResults(name, conversations) {
  const { steps, messages } = conversations.get(name);
  const results = messages
    .flatMap(({ content }) => content.filter(({ type }) => type === 'tool_result'))
    .map(({ content, is_error }) => ({
      text: content.map(({ text }) => text).join('\n'),
      isError: is_error,
    }));
  return steps.flatMap((step, index) => [
    { step, read: results[2 * index], result: results[2 * index + 1] },
    ...(step.steps ? stepsWithResults(step.name, conversations) : []),
  ]);
}
