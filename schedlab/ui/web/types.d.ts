// What Python sends, and what a host gives. `frame.py`, `wire.py` and `charts.py` make the first.

/** A control, or a group of them. Its other fields depend on its type. */
type Control = { type: string; id?: string; children?: Control[]; [look: string]: any };

type Floats = Float64Array;

interface Line {
  name: string;
  x: Floats;
  y: Floats;
  color: string;
  width: number;
  mode: "lines" | "markers" | "lines+markers";
  dash?: string;
  size?: number;
  opacity?: number;
  /** Each value holds until the next step. */
  held?: boolean;
  diamonds?: boolean;
  /** The outline of a band. Its steps go there and back. */
  filled?: boolean;
  /** False keeps it out of the legend. */
  listed?: boolean;
  /** Left out of the readout. */
  quiet?: boolean;
  /** The curve before an edit. */
  ghost?: boolean;
  /** Still drawn during a drag. */
  stays?: boolean;
  stage?: string;
}

interface Shade {
  from: number;
  to: number;
  color: string;
  label: string;
  low: boolean;
}

interface Panel {
  title: string;
  share: number;
  log: boolean;
  /** Set for a loss, whose axis need not show 0, and shows nothing beyond these. */
  limits?: [number, number] | null;
  steep?: boolean;
  lines: Line[];
  shades: Shade[];
}

interface Member {
  group: string;
  index: number;
}

interface Span {
  from: number;
  to: number;
  lane: number;
  label: string;
  color: string;
  stage: string;
  member: Member | null;
}

interface Handle {
  label: string;
  x: number;
  y: number | null;
  moves: "x" | "y" | "xy";
  /** The panel whose axis `y` is on, if that is not the first. */
  panel?: number;
  /** The smallest move that changes anything. */
  least: number;
}

interface Upright {
  at: number;
  color: string;
  dash: string;
  label: string;
}

interface Figure {
  name: string;
  axis: string;
  end: number;
  panels: Panel[];
  uprights: Upright[];
  spans?: Span[];
}

/** What moves during a drag. */
interface Frame {
  end: number;
  panels: { lines: Line[]; shades?: Shade[] }[];
  uprights?: Upright[];
  spans?: Span[];
}

/** A frame for each value of `at`. For a knot there is a second layer: `frames` and `upper` are at the two `levels`. */
interface Fan {
  at: number[];
  frames: Frame[];
  /** It has only the frames near the present value. */
  partial: boolean;
  stops?: number[];
  levels?: [number, number];
  upper?: Frame[];
}

interface Answer {
  file?: { name: string; content: string };
  fan?: Fan;
}

/** A workspace, as `workspace/storage.py` packs it. */
interface Stored {
  works: string[];
  present: number;
}

interface Kept {
  record: Stored;
  needs: string[];
  texts: Record<string, string>;
  query: Record<string, string>;
  title: string;
  /** The digest of the path that the server was started with. */
  given: string | null;
}

/** A tab's work in the browser's storage. Those of the first release have no optional field. */
interface Entry {
  tab: string;
  time: number;
  record: Stored;
  needs: string[];
  link: string | null;
  edited?: number;
  title?: string;
  given?: string | null;
}

interface View {
  session: string;
  /** The number of the last message that it reflects. */
  applied: number;
  page: string;
  title: string;
  nodes: Control[];
  answers: Record<string, Answer>;
  opened: number;
  waiting: boolean;
  restored: boolean;
  kept: Kept | null;
}

interface Host {
  /** Carries a letter to `frame.receive`. */
  post(letter: object): void;
  /** Whether a letter has to be sent again when no answer comes. */
  losesLetters: boolean;
  isBusy(): boolean;
  /** The name of the database for the work. Null if the app has no tab of its own. */
  store: string | null;
  hrefOf(page: string): string;
  showAddress(view: View): void;
  scroller(): Element | null;
}

interface Tree {
  tag: string;
  props: Record<string, any>;
  children: (Tree | string)[];
}
