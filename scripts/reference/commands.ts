import { readFileSync } from 'node:fs';
import { type Argument, Command, type Option } from 'commander';

const CLI = new URL('../../src/cli/', import.meta.url);
const COMMON = ['--config', '--json'];

const INTRODUCTION = `# Commands

<!-- Made by \`npm run generate\` from src/cli/commands. -->

\`refloat COMMAND --help\` gives the same as this page. No command asks a question without a terminal.

| Every command takes | Meaning |
| --- | --- |
| \`-c, --config <file>\` | The [config file](config.md). The default is \`./refloat.yml\`. |
| \`--json\` | Print one JSON document. A failure is \`{"error": {"code", "message", "hint"}}\`. |

| Exit code | Meaning |
| --- | --- |
| 0 | Fine |
| 1 | It found something wrong |
| 2 | It could not run, or could not tell |`;

/** run.ts runs as it is imported, so its list of modules is read as text. */
async function loadProgram(): Promise<Command> {
  const program = new Command('refloat');
  for (const [module] of readFileSync(new URL('run.ts', CLI), 'utf8').matchAll(/commands\/[\w-]+(?=\.ts)/g)) {
    (await import(new URL(`${module}.ts`, CLI).href)).register(program);
  }
  return program;
}

const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];
const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
const prose = (text: string) => text.replace(/^./, (first) => first.toUpperCase()).replace(/[|*<]/g, '\\$&');

function meaningOf(item: Option | Argument): string {
  const hasDefault = item.defaultValue !== undefined && item.defaultValue !== false && String(item.defaultValue) !== '';
  const notes = [
    item.argChoices && `one of ${item.argChoices.map((choice) => `\`${choice}\``).join(', ')}`,
    hasDefault && `default: \`${item.defaultValueDescription ?? item.defaultValue}\``,
    'mandatory' in item && item.mandatory && 'required',
  ].filter(Boolean);
  return prose(item.description) + (notes.length > 0 ? ` (${notes.join('; ')})` : '');
}

function sectionOf(command: Command): string {
  const options = command.options.filter(({ long = '', hidden }) => !hidden && !COMMON.includes(long));
  const rows = [
    ...command.registeredArguments
      .filter(({ description }) => description)
      .map((item) => [item.name(), meaningOf(item)]),
    ...options.map((option) => [option.flags, meaningOf(option)]),
  ].map(([name, meaning]) => `| \`${name.replaceAll('|', '\\|')}\` | ${meaning} |`);
  return [
    `## ${nameOf(command)}`,
    `${prose(command.description())}.`,
    `\`\`\`text\nrefloat ${nameOf(command)} ${command.usage()}\n\`\`\``,
    ...(rows.length > 0 ? [['| Option | Meaning |', '| --- | --- |', ...rows].join('\n')] : []),
  ].join('\n\n');
}

export async function commandsPage(): Promise<string> {
  const commands = leavesOf(await loadProgram());
  const links = commands.map((command) => `[${nameOf(command)}](#${nameOf(command).replaceAll(' ', '-')})`);
  return [INTRODUCTION, links.join(' · '), ...commands.map(sectionOf)].join('\n\n');
}
