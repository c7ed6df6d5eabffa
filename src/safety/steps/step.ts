// A step is what changed between a copy and the next. It is a fact, which only the local history holds.
import * as v from 'valibot';
import { HashesSchema, HeadSchema, parseAs, TipSchema } from '../store/record';

const text = v.nullable(v.string());
const NoteSchema = v.object({ agent: v.string(), session: text, tool: text, command: text });

const StepSchema = v.object({
  /** Null where nothing is known of what made the changes. */
  cause: v.nullable(v.picklist(['command', 'restore', 'undo'])),
  /** What the agent was about to run. */
  note: v.nullable(NoteSchema),
  /** Its first change came long after the hook. The command may have waited for approval, or a person may have made it. */
  isLate: v.optional(v.boolean()),
  /** By path, the hash of what the file held just afterwards, or null if it held no work. */
  files: HashesSchema,
  /** The files that the step made, and those that it deleted. */
  born: v.array(v.string()),
  removed: v.array(v.string()),
  /** The branches, tags and stashes that moved or went, as they were before. */
  tips: v.array(TipSchema),
  /** The HEADs that moved, as they were just afterwards. */
  heads: v.array(HeadSchema),
});

export type Note = v.InferOutput<typeof NoteSchema>;
export type Step = v.InferOutput<typeof StepSchema>;

export const NO_STEP: Step = {
  cause: null,
  note: null,
  files: {},
  born: [],
  removed: [],
  tips: [],
  heads: [],
};

export const parseStep = (content: Buffer): Step => parseAs(StepSchema, content.toString());

export const changesAnything = ({ files, tips, heads }: Step): boolean =>
  Object.keys(files).length + tips.length + heads.length > 0;

/** Of two lists of HEADs, the later one's wins for each repository. */
export const latestHeads = (earlier: Step['heads'], later: Step['heads']): Step['heads'] => [
  ...new Map([...earlier, ...later].map((head) => [head.site, head])).values(),
];

/** One step for two that followed one another. */
export function joinSteps(first: Step, second: Step): Step {
  const [isKnown, again] = [
    (path: string) => Object.hasOwn(first.files, path),
    new Set(Object.keys(second.files)),
  ];
  const isNewTip = (tip: Step['tips'][number]) =>
    tip.ref === 'stash' || !first.tips.some(({ site, ref }) => site === tip.site && ref === tip.ref);
  return {
    ...second,
    files: { ...first.files, ...second.files },
    born: [...first.born, ...second.born.filter((path) => !isKnown(path))],
    removed: [...first.removed.filter((path) => !again.has(path)), ...second.removed],
    tips: [...first.tips, ...second.tips.filter(isNewTip)],
    heads: latestHeads(first.heads, second.heads),
  };
}
