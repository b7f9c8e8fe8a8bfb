// The parts of the service's replies that the page reads, and the page's own shared types.

export type Numbers = Float64Array;
export type Range = [number, number];

/** A call to a job. `fields` go in the body, for values too long for a query. */
export interface Call {
  job: string;
  files: File[];
  options: [string, string][];
  fields?: [string, string][];
}

/** Where a scan comes from. `made` files exist only in the page. */
export interface Origin {
  name: string;
  files: File[];
  dataset?: string;
  made?: boolean;
}

/** A stretch that is masked (`kind` is `mask`) or measured. */
export interface Mark {
  kind: string;
  range: Range;
}

export interface View {
  x: Range;
  y?: Range;
  logX: boolean;
  logY: boolean;
}

export interface Curve {
  x: Numbers;
  mean: Numbers;
  lower: Numbers;
  upper: Numbers;
}

export interface Estimate {
  mean: number;
  sd: number;
}

export interface Segment {
  x: Numbers;
  y: Numbers;
}

type EstimateName = "position" | "height" | "fwhm" | "area" | "width" | "value";

export interface Measurement extends Partial<Record<EstimateName, Estimate | null>> {
  found?: boolean;
  overlapped?: boolean;
  base?: Segment;
  chord?: Segment | null;
  levels?: Segment[];
}

export interface Source {
  format: string;
  scan: string | null;
  x_column: string | null;
  y_column: string;
  sigma_column: string | null;
  exposure_column: string | null;
}

export interface Reply {
  warnings: { code: string; message: string }[];
  excluded: { [reason: string]: Numbers };
  meta: { title?: unknown; x_label?: unknown; y_label?: unknown };
  source?: Source;
}

export interface Denoised extends Curve, Reply {
  data: { y: Numbers; sigma?: Numbers; exposure?: Numbers };
  sd: Numbers;
  noise_sd: Numbers;
  residuals: Numbers;
  length_scale: Numbers;
  noise: { model: string; scale: number; correlation: ArrayLike<number> };
  diagnostics: { effective_dof: number; reduced_chi2: number | null };
  measurements?: Measurement[];
  lines?: { position: Estimate; height: Estimate; fwhm: Estimate; area: Estimate }[];
  line_shape?: { twin: boolean } | null;
  background?: Curve;
}

export interface Repeats extends Reply {
  summary: string;
  exchangeable: boolean;
  scans: { mean_rank: number; scale: number; scale_sd: number; outlier: boolean; source?: Source }[];
}

export interface Inspection {
  scans: { scan: string; title?: string; points: number; columns: Column[] }[];
  source: Source | null;
}

export interface Column {
  number: number;
  label?: string;
  min: number | null;
  max: number | null;
}

export interface Dataset {
  id: string;
  points: number;
  title: string | null;
  created: string;
}

export interface Job {
  id: string;
  kind: string;
  format: string;
  status: string;
  progress: number;
  error: { detail: string } | null;
  created: string;
}
