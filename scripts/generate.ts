// Writes the files that are made from the code. A test fails while one of them is out of date.
import { writeFileSync } from 'node:fs';
import { GENERATED, generate } from './reference/index.ts';

for (const path of Object.keys(GENERATED)) writeFileSync(path, await generate(path));
