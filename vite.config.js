// The content security policy allows neither data: addresses nor eval. So small files must stay files, and the schemas
// in shared/, which the pages never use, are dropped along with zod, which tries eval.
export default {
  build: {
    assetsInlineLimit: 0,
    rolldownOptions: { treeshake: { manualPureFunctions: ["z"] } },
    license: { fileName: "licences.md" },
  },
};
