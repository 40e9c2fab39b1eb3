import * as z from 'zod';
import { astGrepTool } from '../../../../activities/tools/files/ast-grep.ts';
import { editTool } from '../../../../activities/tools/files/edit.ts';
import { globTool } from '../../../../activities/tools/files/glob.ts';
import { grepTool } from '../../../../activities/tools/files/grep.ts';
import { readTool } from '../../../../activities/tools/files/read.ts';
import { writeTool } from '../../../../activities/tools/files/write.ts';

test('the file tools keep to their share of the fixed prompt', () => {
  const specs = [readTool, writeTool, editTool, globTool, grepTool, astGrepTool].map((tool) => ({
    name: tool.name,
    description: tool.description,
    input_schema: { ...z.toJSONSchema(tool.input), $schema: undefined },
  }));
  expect(JSON.stringify(specs).length).toBeLessThanOrEqual(3600);
});
