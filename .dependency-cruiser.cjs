// A folder imports only from the rows below its own.
const rows = [
  ['cli/', 'testing/'],
  ['config/'],
  ['index\\.ts', 'library/'],
  ['server/'],
  ['apis/', 'recovery/', 'doctor/', 'relay/', 'trial/', 'guard/'],
  ['engine/'],
  ['store/', 'connectors/'],
  ['io/'],
  ['core/'],
];
const under = (names) => `^src/(${names.join('|')})`;
const faceOfLibrary = rows[2];

const layers = rows.flatMap((row, level) =>
  row.flatMap((folder) => {
    const beside = row === faceOfLibrary ? [] : row.filter((other) => other !== folder);
    const barred = [...rows.slice(0, level).flat(), ...beside];
    return { name: 'layers', severity: 'error', from: { path: under([folder]) }, to: { path: under(barred) } };
  }),
);

module.exports = {
  forbidden: [
    ...layers,
    { name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'guard-stands-alone',
      severity: 'error',
      from: { path: under(['guard/']) },
      to: { path: under(['store/', 'engine/']) },
    },
    {
      name: 'core-does-no-io',
      severity: 'error',
      from: { path: under(['core/']) },
      to: { path: '^(node:)?(fs|net|http|https|child_process|worker_threads)(/|$)' },
    },
    { name: 'no-development-package', severity: 'error', from: {}, to: { dependencyTypes: ['npm-dev'] } },
  ],
  options: {
    exclude: '\\.test\\.ts$',
    doNotFollow: 'node_modules',
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
