// Generated from the server's types: uv run python -m tests.tools.make_docs

/**
 * Sent as `initializationOptions`, and under `codexMcp` in `workspace/didChangeConfiguration`. A
 * client must take all but `ignoreRules` from the user's own settings, never from a workspace's. An
 * empty `registryUrl` means the MCP Registry.
 */
export interface Options {
  codexPath?: string;
  remoteUrl?: string;
  remoteTokenVariable?: string;
  registryUrl?: string;
  liveStates?: boolean; // true by default
  probeRequiredOnSave?: boolean;
  ignoreRules?: string[];
  restricted?: boolean;
}

/**
 * `cwd` is the folder in which Codex would run; the default is the workspace's first. `uri` names
 * an open config file instead, and means the folder and profile that read it.
 */
export interface Params {
  cwd?: string | null;
  uri?: string | null;
}

/**
 * `force` acts during a turn. `confirmed` is the answer to a `Confirmation`. `dryRun` writes
 * nothing and asks nothing, and gives a `diff`.
 */
export interface ChangeParams extends Params {
  scope?: "auto" | "profile" | "project" | "user" | null;
  expectedVersion?: string | null;
  force?: boolean;
  confirmed?: boolean;
  dryRun?: boolean;
}

/**
 * `name` replaces the name of the one server that is added. `variant` and `answers` settle what
 * `preview` left open. Each of `settings` is a `KEY=VALUE` for every added entry. Without a
 * `scope`, a server goes where its source had it.
 */
export interface IntakeParams extends ChangeParams {
  name?: string;
  variant?: string;
  answers?: Record<string, string>;
  settings?: string[];
  overwrite?: boolean;
}

/**
 * Give `command` (the program and its arguments), `url`, or `line`: any text that `import` takes. A
 * `command` or `url` is saved exactly as it is.
 */
export interface AddParams extends IntakeParams {
  command?: string[];
  url?: string | null;
  line?: string | null;
  env?: Record<string, string>;
  bearerTokenEnvVar?: string | null;
}

/**
 * Names one server.
 */
export interface NameParams extends Params {
  name: string;
}

/**
 * A tool that is not known to be read-only runs only if `confirmed`.
 */
export interface CallParams extends NameParams {
  tool: string;
  arguments?: Record<string, unknown>;
  confirmed?: boolean;
}

/**
 * Without `name`, every server.
 */
export interface DoctorParams extends Params {
  name?: string | null;
}

/**
 * Each of `settings` is `KEY=VALUE` as typed, such as `env.MODE=ro`. `unset` holds keys.
 */
export interface EditParams extends ChangeParams {
  name: string;
  settings?: string[];
  unset?: string[];
}

/**
 * `clear` empties the history, or with `dryRun` only says what would go. `id` asks for one change,
 * with its `diff`.
 */
export interface HistoryParams extends Params {
  clear?: boolean;
  dryRun?: boolean;
  id?: number | null;
}

/**
 * Give `path` or `text`, in any form that the manual lists. `names` picks some of its servers.
 * Without `overwrite`, a server whose name is taken is left out.
 */
export interface ImportParams extends IntakeParams {
  path?: string;
  text?: string | null;
  names?: string[];
}

/**
 * With `threadId`, the states are that thread's. `cursor` is the last page's `nextCursor`.
 */
export interface StatusParams extends Params {
  threadId?: string | null;
  detail?: "full" | "statusOnly" | "toolsAndAuthOnly" | null;
  limit?: number | null;
  cursor?: string | null;
  name?: string | null;
}

/**
 * `verbose` adds each server's details, resources and prompts.
 */
export interface InventoryParams extends Params {
  name?: string | null;
  verbose?: boolean;
}

/**
 * Without `scopes`, those of the entry are asked for.
 */
export interface LoginParams extends NameParams {
  scopes?: string[];
}

/**
 * `limit` keeps the newest lines. To follow the log, send the last `cursor` as `after`.
 */
export interface LogsParams extends NameParams {
  limit?: number;
  after?: number;
}

/**
 * With `scope`, only that file's secrets move.
 */
export interface MoveSecretsParams extends ChangeParams {
  name: string;
}

/**
 * An untrusted project's server is started only if `confirmed`.
 */
export interface ProbeParams extends NameParams {
  confirmed?: boolean;
}

/**
 * Without `names`, every enabled server, or every required one. Those of an untrusted project are
 * among them only if `confirmed`.
 */
export interface ProbeAllParams extends Params {
  names?: string[];
  required?: boolean;
  confirmed?: boolean;
}

/**
 * `confirmed` reloads even if a running server would lose a secret that was moved.
 */
export interface RefreshParams extends Params {
  confirmed?: boolean;
}

/**
 * Without a `version`, the latest is read.
 */
export interface RegistryEntryParams extends Params {
  registryName: string;
  version?: string;
}

/**
 * A registry looks only in names, for the longest word of `query`. Its other words may be in the
 * title or description too. `cursor` is the `nextCursor` of the same query.
 */
export interface RegistrySearchParams extends Params {
  query: string;
  cursor?: string;
  limit?: number;
}

/**
 * With `scope`, only that file's entry goes.
 */
export interface RemoveParams extends ChangeParams {
  name: string;
}

/**
 * The new name must be free, and one that Codex starts.
 */
export interface RenameParams extends ChangeParams {
  name: string;
  newName: string;
}

/**
 * `force` acts during a turn.
 */
export interface RestartParams extends NameParams {
  force?: boolean;
}

/**
 * `name` is that of the server to add, if it is known.
 */
export interface ScopesParams extends Params {
  name?: string | null;
}

/**
 * `moreNames` are switched the same way, in the same change. `only` turns every other server off,
 * as far as they are not locked.
 */
export interface SetEnabledParams extends ChangeParams {
  name: string;
  enabled: boolean;
  moreNames?: string[];
  only?: boolean;
}

/**
 * Give `tool` with `enabled`, `approvalMode` or both. `moreTools` are set alike, in the same
 * change. A name with `*`, `?` or `[a-z]` that is no known tool's is a pattern. Or give
 * `onlyReadOnly`, `onlyUsed` or both, which write `enabled_tools`. No server is started, so
 * patterns and `onlyReadOnly` are refused with toolsUnknown until its tools have been listed.
 */
export interface SetToolParams extends ChangeParams {
  name: string;
  tool?: string | null;
  moreTools?: string[];
  enabled?: boolean | null;
  approvalMode?: string | null;
  onlyReadOnly?: boolean;
  onlyUsed?: boolean;
}

/**
 * `name` is the set's.
 */
export interface SetParams extends ChangeParams {
  name: string;
}

/**
 * Without `servers`, the set holds those that are on.
 */
export interface SaveSetParams extends SetParams {
  servers?: string[] | null;
}

/**
 * Null goes back to the newest thread of the workspace.
 */
export interface FollowParams extends Params {
  threadId?: string | null;
}

/**
 * Without `id`, the last change that is neither an undo nor undone.
 */
export interface UndoParams extends ChangeParams {
  id?: number | null;
}

/**
 * Without `days`, the whole history counts. `here` counts only this project's sessions.
 */
export interface UsageParams extends Params {
  name?: string | null;
  days?: number | null;
  here?: boolean;
}

/**
 * Every result has these. `failed` says whether to show it as a failure. With `confirm`, the
 * request waits for the user's yes.
 */
export interface Result {
  failed: boolean;
  confirm?: Confirmation;
}

/**
 * The result of changing or starting something. `notice` is what to show the user when it arrives.
 * `reason` is there if it was refused: a lock's reason, or one of unknownServer, notDefined,
 * overridden, untrusted, noProject, noProfile, secret, exists, plugin, invalid, invalidConfig,
 * wouldBreak, sideEffect, unsavedFile, nothingToUndo, needsInput, conflict, busy, writeFailed,
 * unknownSet, invalidSets, toolsUnknown, noMatch, confirmationRequired, notRunning, notLoggedIn and
 * codexError.
 */
export interface Attempt extends Result {
  message: string;
  notice: string;
  reason?: string;
}

/**
 * `unsaved` means that the change went into an editor's buffer. `files` were written. If it is
 * `routine`, a box that has moved says all that the notice would. A dry run is `done`, and its
 * `diff` is a unified one with secrets masked. `offers` are what to do next, such as a probe: show
 * them as buttons beside the notice.
 */
export interface Outcome extends Attempt {
  outcome: "done" | "refused" | "saved" | "unsaved";
  server: Row | null;
  files: string[];
  routine: boolean;
  offers: Action[];
  diff?: string;
}

/**
 * One server. `enabled` is what the saved files give, or the wish of a pending save; `checked` is
 * where to draw the box, and differs only while the change is `unsaved`. `title` is the name made
 * safe to draw. `origin` defines the server, and `target` is what a toggle would edit; `targetNote`
 * says so if that is not the user's own file. `detail` explains the `label`. `group` is the `id` of
 * a Group. `brief` follows the label where room is short: a few words, the file's name first, on a
 * lock or on another file than the origin that holds the switch. `loads` is false if the entry is
 * invalid, or is on in a config that Codex refuses. `needsApply` means that the running Codex
 * lacks, or may lack, what is saved, and that `refresh` is the cure. `tools` is empty under
 * `statusOnly`, and the fields after it come only with more detail. `alwaysTokens` are in every
 * request to the user's model, and `toolTokens` is the size if it loads all the tools;
 * `toolSummary` says so in words.
 */
export interface Row {
  name: string;
  title: string;
  enabled: boolean;
  checked: boolean;
  required: boolean;
  transport: "stdio" | "streamable_http" | null;
  pluginId: string | null;
  origin: File;
  target: File | null;
  targetNote: string | null;
  lock: Lock | null;
  state: "connected" | "connecting" | "disabled" | "disconnecting" | "enabled" | "failed" | "needsLogin" | "refreshFailed" | "saving" | "unsaved";
  label: string;
  detail: string | null;
  loads: boolean;
  needsApply: boolean;
  runtimeStatus: string | null;
  authStatus: string;
  probe: ProbeSummary | null;
  group: string;
  brief?: string;
  tools: ToolRow[];
  toolTokens?: number;
  alwaysTokens?: number;
  toolSummary?: string;
  resources?: string[] | null;
  resourceTemplates?: string[] | null;
  prompts?: string[] | null;
}

/**
 * `layer` is system, user, profile, project, flags, managed or plugin. It is thread, with an empty
 * `path`, for a server that the thread has and no file names.
 */
export interface File {
  layer: string;
  path: string;
}

/**
 * `reason` is requirements, managed, flags, readOnly, turnActive, remote or thread.
 */
export interface Lock {
  reason: string;
  message: string;
}

/**
 * `ok` is null if only Codex can tell. `finishedAt` is in seconds since 1970.
 */
export interface ProbeSummary {
  ok: boolean | null;
  message: string;
  durationMs: number;
  finishedAt: number;
}

/**
 * `enabled` says whether the model gets the tool. If not, `reason` says why, and `cause` is
 * disabled_tools, enabled_tools, schema, app_only, omit_tools_from, off or failing. `checked` is
 * where to draw the box: it is what the lists say, and `hiddenBy` names the one that says no.
 * `notes` tell what is amiss with a tool that the model does get, under `modelName`. `tokens` is
 * its size once loaded. `label` has all of this in words.
 */
export interface ToolRow {
  name: string;
  enabled: boolean;
  checked: boolean;
  hiddenBy: string | null;
  cause: string | null;
  reason: string | null;
  notes: string[];
  modelName: string;
  approvalMode: string;
  readOnly: boolean | null;
  tokens: number;
  description: string;
  parameters: string[];
  label: string;
}

/**
 * Either send `method` with `params`, or open the client's own `view`. The view `file` is the
 * `path` and `line` in `params`, and `restart` restarts the language server.
 */
export interface Action {
  id: string;
  title: string;
  method: string | null;
  params: Record<string, unknown>;
  view: "add" | "config" | "definition" | "details" | "file" | "import" | "restart" | "runTool" | "settings" | "tools" | null;
}

/**
 * Show the result's message with a button of this title. If the user agrees, send the request again
 * with these params added.
 */
export interface Confirmation {
  title: string;
  params: Record<string, unknown>;
}

/**
 * `via` is `thread` or `probe`, and null if the call was refused. `caveat` is there if the tool ran
 * although the model is known not to get it, and also ends `message`. So does `advice`, which says
 * what to do about a call that failed.
 */
export interface CallReport extends Attempt {
  ok: boolean;
  text: string;
  durationMs: number;
  via: string | null;
  caveat?: string;
  advice?: string;
}

/**
 * `text` is plain text. `actions` are all that can be done with the server now. Show the result of
 * a `usage` or `logs` request among them in a view. `row` has the known tools.
 */
export interface Description extends Result {
  text: string;
  definition: FileLine | null;
  actions: Action[];
  row: Row;
}

/**
 * A line of a config file, counted from 1.
 */
export interface FileLine {
  path: string;
  line: number;
}

/**
 * Plain text, to show as it is.
 */
export interface Report extends Result {
  ok: boolean;
  text: string;
}

/**
 * `text` holds all the rest. `troubles` are worst first, and it is `ok` if none is an error.
 * `setting` names the Codex, home, folder and daemon that were used.
 */
export interface Diagnosis extends Report {
  headline: string;
  troubles: Trouble[];
  needs: Need[];
  servers: Checkup[];
  setting: Record<string, string>;
}

/**
 * One thing that is wrong, and what to do. An `error` keeps a server or tools from the model.
 * `code` is a rule's, or one of codex-missing, codex-stalls, codex-unsupported, code-mode-host,
 * unreachable, invalid-config, missing-profile, unknown-server, thread-server, no-servers,
 * disabled, not-applied, no-tools and logged-failure. `server` is a row's `title`, `place` is a
 * file and line, and `evidence` holds lines such as stderr.
 */
export interface Trouble {
  level: "error" | "note" | "warning";
  code: string;
  cause: string;
  cure: string;
  server: string | null;
  place: string | null;
  evidence: string[];
}

/**
 * Something that the user has yet to set, log in to or install, for these `servers`. It is not
 * `certain` if only contacting a server of an untrusted project could tell.
 */
export interface Need {
  kind: "login" | "program" | "variable";
  name: string;
  servers: string[];
  certain: boolean; // true by default
}

/**
 * One server in a line. `details` say how it is started.
 */
export interface Checkup {
  name: string;
  verdict: "error" | "off" | "ok" | "unknown" | "warning";
  summary: string;
  details: string[];
}

/**
 * Newest first. `message` says why the list is empty, if it is.
 */
export interface PastChanges extends Result {
  data: PastChange[];
  message: string;
}

/**
 * One change. `time` is in seconds since 1970, and `label` is the line to show for it. One from
 * `outside` was made by another program, and dropped servers. `undoes` is the `id` of the change
 * that it took back. `diff` has its secrets masked.
 */
export interface PastChange {
  id: number;
  time: number;
  summary: string;
  label: string;
  files: string[];
  outside: boolean;
  undone: boolean;
  undoes: number | null;
  diff: string | null;
}

/**
 * `message` says why the list is empty, if it is.
 */
export interface Choices extends Result {
  data: Choice[];
  message: string;
}

/**
 * Something to pick from a list, with the params to send for it.
 */
export interface Choice {
  label: string;
  detail: string;
  params: Record<string, unknown>;
}

/**
 * `loads` is false if Codex would refuse the config. `version` changes with any layer, and
 * `generation` with any row. `message` is the one sentence to show above the rows, and `summary` a
 * few words for a status bar. `groups` are in the order to draw, and may have no rows. `nextSteps`
 * are the buttons for the message. `approvalModes` are those that `setTool` takes, and
 * `approvalChoices` say what each means. `currentSet` is the `title` of the set that matches.
 */
export interface Status extends Result {
  data: Row[];
  nextCursor: string | null;
  loads: boolean;
  generation: number;
  version: string;
  session: Session | null;
  message: string;
  summary: string;
  userFile: string;
  approvalModes: string[];
  approvalChoices: Choice[];
  groups: Group[];
  nextSteps: Action[];
  currentSet: string | null;
}

/**
 * The Codex thread that is followed.
 */
export interface Session {
  threadId: string;
  turnActive: boolean;
  name: string;
  cwd: string;
  codexVersion: string;
}

/**
 * Where servers come from, to say once above their rows. `detail` names the file.
 */
export interface Group {
  id: string;
  title: string;
  detail: string;
}

/**
 * `data` is oldest first, and `notes` explain it or its absence. `text` holds both. It is not `ok`
 * if there is no log that can be read.
 */
export interface Logs extends Report {
  data: LoggedLine[];
  notes: string[];
  cursor: number;
}

/**
 * `time` is in seconds since 1970, and `label` is the whole line to show. `alike` names the other
 * servers whose line it could be.
 */
export interface LoggedLine {
  time: number;
  kind: "dropped" | "failed" | "message" | "started" | "stderr";
  text: string;
  label: string;
  alike: string[];
}

/**
 * `notes` are about the whole text. If `data` is empty, `message` says why.
 */
export interface Preview extends Result {
  data: PreviewEntry[];
  notes: PreviewNote[];
  message: string;
}

/**
 * One server as it would be saved. In `toml` and `launch`, what may be a secret is masked, and
 * plain settings are shown. `id` is what `names` takes. `scope` and `file` say where it would go.
 * If its name `isTaken`, it needs another `name` or `overwrite`. `variants` are the values that
 * `variant` takes. With a `refusal` it cannot be added as asked. `hasChoice` is set if there is
 * something to look at before saving.
 */
export interface PreviewEntry {
  id: string;
  name: string;
  isNameGuessed: boolean;
  isTaken: boolean;
  scope: string | null;
  file: string | null;
  toml: string;
  launch: string;
  variant: string;
  variants: string[];
  inputs: PreviewInput[];
  notes: PreviewNote[];
  refusal: string | null;
  hasChoice: boolean;
}

/**
 * A value to ask the user for, and to send in `answers` under its `id`. Hide a `secret` one as it
 * is typed. An empty answer is none, and without a `required` one the server is not added.
 */
export interface PreviewInput {
  id: string;
  label: string;
  secret: boolean;
  required: boolean;
  default: string | null;
  choices: string[];
}

/**
 * An `obstacle` keeps the server from starting, and a `warning` may. `lost` is a part that has no
 * form in Codex, and `guess` a choice that was made for the user.
 */
export interface PreviewNote {
  kind: "guess" | "info" | "lost" | "obstacle" | "warning";
  text: string;
}

/**
 * `ok` is null if only Codex can tell. `step` is launch, handshake or tools.
 */
export interface ProbeReport extends Attempt {
  name: string;
  ok: boolean | null;
  step: string | null;
  cause: string | null;
  durationMs: number;
  tools: ToolRow[];
  stderr: string;
  stdout: string;
  exitCode: number | null;
  httpStatus: number | null;
  advice: string | null;
}

/**
 * `ok` is false if a server failed, if Codex would refuse the config, or if all that could be
 * probed belongs to an untrusted project. `reason` is untrusted if such servers were left out.
 */
export interface ProbeReports extends Attempt {
  ok: boolean;
  results: ProbeReport[];
}

/**
 * To add the server, send `text` to `preview` and `import`. The registry is not asked again, so
 * what is saved is what was shown. `import` then asks for a confirmation that names the publisher
 * and the command. `ways` has the best first. Without a `server`, `message` says why, and `error`
 * is invalid, notListed, rateLimited or registryError.
 */
export interface RegistryEntry extends Result {
  server: RegistryServer | null;
  ways: RegistryWay[];
  suggestedName: string;
  text: string;
  message: string;
  error: string | null;
}

/**
 * A registry's entry. Its texts are a stranger's: show them as plain text. `publisher` is the
 * account or domain in its name. `variants` are the ways in which Codex can run it, and without
 * any, `refusal` says why. `label` and `detail` are the two lines for a picker.
 */
export interface RegistryServer {
  registryName: string;
  title: string;
  description: string;
  version: string;
  publisher: string;
  repository: string;
  deprecation: string | null;
  variants: string[];
  refusal: string | null;
  label: string;
  detail: string;
}

/**
 * One way to run a server, as `variant` names it. It has either a `launch`, which is the exact
 * command or URL before any of its `inputs` is answered, or a `refusal`.
 */
export interface RegistryWay {
  variant: string;
  launch: string;
  inputs: PreviewInput[];
  refusal: string | null;
}

/**
 * `message` says why `data` is empty or incomplete. `error` is set if the search failed, to
 * invalid, rateLimited or registryError.
 */
export interface RegistryResults extends Result {
  data: RegistryServer[];
  nextCursor: string | null;
  message: string;
  error: string | null;
}

/**
 * `message` says why the list is empty, or which file or set is passed over. `userFile` is the
 * user's `mcp-sets.toml`, which may not exist yet; it is null for a remote host.
 */
export interface Sets extends Result {
  data: SetRow[];
  message: string;
  userFile: string | null;
}

/**
 * A named set of servers. `title` is the name made safe to draw, and `detail` follows it. `missing`
 * are those of its `servers` that are not defined here. It is `current` if `useSet` would switch
 * nothing, and no such set is closer. `path` is the file that holds it.
 */
export interface SetRow {
  name: string;
  title: string;
  servers: string[];
  missing: string[];
  current: boolean;
  scope: "project" | "user";
  path: string;
  detail: string;
}

/**
 * `data` has every configured server, or the named one, most called first. `others` has the calls
 * of servers that are not configured here. `headings` are for a server's cells, and `toolHeadings`
 * for a tool's. `message` says how much history was seen, `notes` go below the ranking, and
 * `actions` turn off all the unused servers at once.
 */
export interface UsageReport extends Result {
  data: ServerUsage[];
  others: Record<string, number>;
  history: HistorySeen;
  headings: string[];
  toolHeadings: string[];
  message: string;
  notes: string[];
  actions: Action[];
}

/**
 * One line of the ranking. To draw it, take `title`, a bar of length `share` (0 to 1) whose end
 * `failedShare` is in another colour, the `cells` under the report's headings, and the `note`.
 * `use` is `unused` if it was on offer and never called, and `unknown` if it was not called and
 * Codex did not record the offer. `lastUsed` is in seconds since 1970, and may lie before the
 * chosen days. `actions` turn it off, if it is unused.
 */
export interface Usage {
  name: string;
  title: string;
  calls: number;
  failures: number;
  commonestFailure: "closed" | "notApproved" | "other" | "protocol" | "timeout" | "toolError" | null;
  failureKinds: Record<string, number>;
  medianMs: number | null;
  lastUsed: number | null;
  use: "notOffered" | "unknown" | "unused" | "used";
  share: number;
  failedShare: number;
  cells: string[];
  note: string;
  actions: Action[];
}

/**
 * `sessionsOffered` counts the sessions in which Codex recorded it as on offer. The start-up time
 * and the sizes are null until the server has been probed. `tools` are ranked too, and
 * `toolActions` turn off all the unused ones.
 */
export interface ServerUsage extends Usage {
  enabled: boolean;
  sessionsOffered: number;
  startupMs: number | null;
  alwaysTokens: number | null;
  loadedTokens: number | null;
  tools: ToolUsage[];
  toolActions: Action[];
}

/**
 * `tokens` is its size once loaded, if that is known.
 */
export interface ToolUsage extends Usage {
  tokens: number | null;
}

/**
 * The history that was counted, from its `first` turn to its `last`, in seconds since 1970. In
 * `silentSessions`, Codex did not record which servers were on offer.
 */
export interface HistorySeen {
  sessions: number;
  silentSessions: number;
  first: number | null;
  last: number | null;
  unreadableFiles: number;
}

/**
 * The rows that have changed or gone, with the other fields as in `Status`. `folder` is the URI of
 * their workspace folder, for a client that announces `folders`.
 */
export interface StatusChange {
  generation: number;
  changed: Row[];
  removed: string[];
  session: Session | null;
  loads: boolean;
  message: string;
  summary: string;
  groups: Group[];
  nextSteps: Action[];
  currentSet: string | null;
  folder: string | null;
}

/**
 * Whether an open file has unsaved changes. `true` holds until the client says otherwise, and
 * `false` only until the text next changes.
 */
export interface DirtyChange {
  uri: string;
  dirty: boolean;
}

/** Every request, by its method. */
export interface Methods {
  "codexMcp/add": { params: AddParams; result: Outcome };
  "codexMcp/callTool": { params: CallParams; result: CallReport };
  "codexMcp/describe": { params: NameParams; result: Description };
  "codexMcp/doctor": { params: DoctorParams; result: Diagnosis };
  "codexMcp/edit": { params: EditParams; result: Outcome };
  "codexMcp/history": { params: HistoryParams; result: PastChanges };
  "codexMcp/import": { params: ImportParams; result: Outcome };
  "codexMcp/importSources": { params: Params; result: Choices };
  "codexMcp/status": { params: StatusParams; result: Status };
  "codexMcp/inventory": { params: InventoryParams; result: Report };
  "codexMcp/login": { params: LoginParams; result: Outcome };
  "codexMcp/logout": { params: NameParams; result: Outcome };
  "codexMcp/logs": { params: LogsParams; result: Logs };
  "codexMcp/moveSecrets": { params: MoveSecretsParams; result: Outcome };
  "codexMcp/preview": { params: ImportParams; result: Preview };
  "codexMcp/probe": { params: ProbeParams; result: ProbeReport };
  "codexMcp/probeAll": { params: ProbeAllParams; result: ProbeReports };
  "codexMcp/refresh": { params: RefreshParams; result: Outcome };
  "codexMcp/registryEntry": { params: RegistryEntryParams; result: RegistryEntry };
  "codexMcp/searchRegistry": { params: RegistrySearchParams; result: RegistryResults };
  "codexMcp/remove": { params: RemoveParams; result: Outcome };
  "codexMcp/rename": { params: RenameParams; result: Outcome };
  "codexMcp/restart": { params: RestartParams; result: Outcome };
  "codexMcp/scopes": { params: ScopesParams; result: Choices };
  "codexMcp/setEnabled": { params: SetEnabledParams; result: Outcome };
  "codexMcp/setTool": { params: SetToolParams; result: Outcome };
  "codexMcp/sets": { params: Params; result: Sets };
  "codexMcp/saveSet": { params: SaveSetParams; result: Outcome };
  "codexMcp/removeSet": { params: SetParams; result: Outcome };
  "codexMcp/useSet": { params: SetParams; result: Outcome };
  "codexMcp/threads": { params: Params; result: Choices };
  "codexMcp/followThread": { params: FollowParams; result: Outcome };
  "codexMcp/trust": { params: ChangeParams; result: Outcome };
  "codexMcp/undo": { params: UndoParams; result: Outcome };
  "codexMcp/usage": { params: UsageParams; result: UsageReport };
}
