---@meta
--- Generated from the server's types: uv run python -m tests.tools.make_docs
--- The plugin reads a null as absent.

--- Sent as `initializationOptions`, and under `codexMcp` in `workspace/didChangeConfiguration`. A
--- client must take all but `ignoreRules` from the user's own settings, never from a workspace's.
--- An empty `registryUrl` means the MCP Registry.
---@class codexmcp.Options
---@field codexPath? string
---@field remoteUrl? string
---@field remoteTokenVariable? string
---@field registryUrl? string
---@field liveStates? boolean
---@field probeRequiredOnSave? boolean
---@field ignoreRules? string[]
---@field restricted? boolean

--- `cwd` is the folder in which Codex would run; the default is the workspace's first. `uri` names
--- an open config file instead, and means the folder and profile that read it.
---@class codexmcp.Params
---@field cwd? string | nil
---@field uri? string | nil

--- `force` acts during a turn. `confirmed` is the answer to a `Confirmation`. `dryRun` writes
--- nothing and asks nothing, and gives a `diff`.
---@class codexmcp.ChangeParams: codexmcp.Params
---@field scope? "auto" | "profile" | "project" | "user" | nil
---@field expectedVersion? string | nil
---@field force? boolean
---@field confirmed? boolean
---@field dryRun? boolean

--- `name` replaces the name of the one server that is added. `variant` and `answers` settle what
--- `preview` left open. Each of `settings` is a `KEY=VALUE` for every added entry. Without a
--- `scope`, a server goes where its source had it.
---@class codexmcp.IntakeParams: codexmcp.ChangeParams
---@field name? string
---@field variant? string
---@field answers? table<string, string>
---@field settings? string[]
---@field overwrite? boolean

--- Give `command` (the program and its arguments), `url`, or `line`: any text that `import` takes.
--- A `command` or `url` is saved exactly as it is.
---@class codexmcp.AddParams: codexmcp.IntakeParams
---@field command? string[]
---@field url? string | nil
---@field line? string | nil
---@field env? table<string, string>
---@field bearerTokenEnvVar? string | nil

--- Names one server.
---@class codexmcp.NameParams: codexmcp.Params
---@field name string

--- A tool that is not known to be read-only runs only if `confirmed`.
---@class codexmcp.CallParams: codexmcp.NameParams
---@field tool string
---@field arguments? table<string, any>
---@field confirmed? boolean

--- Without `name`, every server.
---@class codexmcp.DoctorParams: codexmcp.Params
---@field name? string | nil

--- Each of `settings` is `KEY=VALUE` as typed, such as `env.MODE=ro`. `unset` holds keys.
---@class codexmcp.EditParams: codexmcp.ChangeParams
---@field name string
---@field settings? string[]
---@field unset? string[]

--- `clear` empties the history, or with `dryRun` only says what would go. `id` asks for one change,
--- with its `diff`.
---@class codexmcp.HistoryParams: codexmcp.Params
---@field clear? boolean
---@field dryRun? boolean
---@field id? integer | nil

--- Give `path` or `text`, in any form that the manual lists. `names` picks some of its servers.
--- Without `overwrite`, a server whose name is taken is left out.
---@class codexmcp.ImportParams: codexmcp.IntakeParams
---@field path? string
---@field text? string | nil
---@field names? string[]

--- With `threadId`, the states are that thread's. `cursor` is the last page's `nextCursor`.
---@class codexmcp.StatusParams: codexmcp.Params
---@field threadId? string | nil
---@field detail? "full" | "statusOnly" | "toolsAndAuthOnly" | nil
---@field limit? integer | nil
---@field cursor? string | nil
---@field name? string | nil

--- `verbose` adds each server's details, resources and prompts.
---@class codexmcp.InventoryParams: codexmcp.Params
---@field name? string | nil
---@field verbose? boolean

--- Without `scopes`, those of the entry are asked for.
---@class codexmcp.LoginParams: codexmcp.NameParams
---@field scopes? string[]

--- `limit` keeps the newest lines. To follow the log, send the last `cursor` as `after`.
---@class codexmcp.LogsParams: codexmcp.NameParams
---@field limit? integer
---@field after? integer

--- With `scope`, only that file's secrets move.
---@class codexmcp.MoveSecretsParams: codexmcp.ChangeParams
---@field name string

--- An untrusted project's server is started only if `confirmed`.
---@class codexmcp.ProbeParams: codexmcp.NameParams
---@field confirmed? boolean

--- Without `names`, every enabled server, or every required one. Those of an untrusted project are
--- among them only if `confirmed`.
---@class codexmcp.ProbeAllParams: codexmcp.Params
---@field names? string[]
---@field required? boolean
---@field confirmed? boolean

--- `confirmed` reloads even if a running server would lose a secret that was moved.
---@class codexmcp.RefreshParams: codexmcp.Params
---@field confirmed? boolean

--- Without a `version`, the latest is read.
---@class codexmcp.RegistryEntryParams: codexmcp.Params
---@field registryName string
---@field version? string

--- A registry looks only in names, for the longest word of `query`. Its other words may be in the
--- title or description too. `cursor` is the `nextCursor` of the same query.
---@class codexmcp.RegistrySearchParams: codexmcp.Params
---@field query string
---@field cursor? string
---@field limit? integer

--- With `scope`, only that file's entry goes.
---@class codexmcp.RemoveParams: codexmcp.ChangeParams
---@field name string

--- The new name must be free, and one that Codex starts.
---@class codexmcp.RenameParams: codexmcp.ChangeParams
---@field name string
---@field newName string

--- `force` acts during a turn.
---@class codexmcp.RestartParams: codexmcp.NameParams
---@field force? boolean

--- `name` is that of the server to add, if it is known.
---@class codexmcp.ScopesParams: codexmcp.Params
---@field name? string | nil

--- `moreNames` are switched the same way, in the same change. `only` turns every other server off,
--- as far as they are not locked.
---@class codexmcp.SetEnabledParams: codexmcp.ChangeParams
---@field name string
---@field enabled boolean
---@field moreNames? string[]
---@field only? boolean

--- Give `tool` with `enabled`, `approvalMode` or both. `moreTools` are set alike, in the same
--- change. A name with `*`, `?` or `[a-z]` that is no known tool's is a pattern. Or give
--- `onlyReadOnly`, `onlyUsed` or both, which write `enabled_tools`. No server is started, so
--- patterns and `onlyReadOnly` are refused with toolsUnknown until its tools have been listed.
---@class codexmcp.SetToolParams: codexmcp.ChangeParams
---@field name string
---@field tool? string | nil
---@field moreTools? string[]
---@field enabled? boolean | nil
---@field approvalMode? string | nil
---@field onlyReadOnly? boolean
---@field onlyUsed? boolean

--- `name` is the set's.
---@class codexmcp.SetParams: codexmcp.ChangeParams
---@field name string

--- Without `servers`, the set holds those that are on.
---@class codexmcp.SaveSetParams: codexmcp.SetParams
---@field servers? string[] | nil

--- Null goes back to the newest thread of the workspace.
---@class codexmcp.FollowParams: codexmcp.Params
---@field threadId? string | nil

--- Without `id`, the last change that is neither an undo nor undone.
---@class codexmcp.UndoParams: codexmcp.ChangeParams
---@field id? integer | nil

--- Without `days`, the whole history counts. `here` counts only this project's sessions.
---@class codexmcp.UsageParams: codexmcp.Params
---@field name? string | nil
---@field days? integer | nil
---@field here? boolean

--- Every result has these. `failed` says whether to show it as a failure. With `confirm`, the
--- request waits for the user's yes.
---@class codexmcp.Result
---@field failed boolean
---@field confirm? codexmcp.Confirmation

--- The result of changing or starting something. `notice` is what to show the user when it arrives.
--- `reason` is there if it was refused: a lock's reason, or one of unknownServer, notDefined,
--- overridden, untrusted, noProject, noProfile, secret, exists, plugin, invalid, invalidConfig,
--- wouldBreak, sideEffect, unsavedFile, nothingToUndo, needsInput, conflict, busy, writeFailed,
--- unknownSet, invalidSets, toolsUnknown, noMatch, confirmationRequired, notRunning, notLoggedIn
--- and codexError.
---@class codexmcp.Attempt: codexmcp.Result
---@field message string
---@field notice string
---@field reason? string

--- `unsaved` means that the change went into an editor's buffer. `files` were written. If it is
--- `routine`, a box that has moved says all that the notice would. A dry run is `done`, and its
--- `diff` is a unified one with secrets masked. `offers` are what to do next, such as a probe: show
--- them as buttons beside the notice.
---@class codexmcp.Outcome: codexmcp.Attempt
---@field outcome "done" | "refused" | "saved" | "unsaved"
---@field server codexmcp.Row | nil
---@field files string[]
---@field routine boolean
---@field offers codexmcp.Action[]
---@field diff? string

--- One server. `enabled` is what the saved files give, or the wish of a pending save; `checked` is
--- where to draw the box, and differs only while the change is `unsaved`. `title` is the name made
--- safe to draw. `origin` defines the server, and `target` is what a toggle would edit;
--- `targetNote` says so if that is not the user's own file. `detail` explains the `label`. `group`
--- is the `id` of a Group. `brief` follows the label where room is short: a few words, the file's
--- name first, on a lock or on another file than the origin that holds the switch. `loads` is false
--- if the entry is invalid, or is on in a config that Codex refuses. `needsApply` means that the
--- running Codex lacks, or may lack, what is saved, and that `refresh` is the cure. `tools` is
--- empty under `statusOnly`, and the fields after it come only with more detail. `alwaysTokens` are
--- in every request to the user's model, and `toolTokens` is the size if it loads all the tools;
--- `toolSummary` says so in words.
---@class codexmcp.Row
---@field name string
---@field title string
---@field enabled boolean
---@field checked boolean
---@field required boolean
---@field transport "stdio" | "streamable_http" | nil
---@field pluginId string | nil
---@field origin codexmcp.File
---@field target codexmcp.File | nil
---@field targetNote string | nil
---@field lock codexmcp.Lock | nil
---@field state "connected" | "connecting" | "disabled" | "disconnecting" | "enabled" | "failed" | "needsLogin" | "refreshFailed" | "saving" | "unsaved"
---@field label string
---@field detail string | nil
---@field loads boolean
---@field needsApply boolean
---@field runtimeStatus string | nil
---@field authStatus string
---@field probe codexmcp.ProbeSummary | nil
---@field group string
---@field brief? string
---@field tools codexmcp.ToolRow[]
---@field toolTokens? integer
---@field alwaysTokens? integer
---@field toolSummary? string
---@field resources? string[] | nil
---@field resourceTemplates? string[] | nil
---@field prompts? string[] | nil

--- `layer` is system, user, profile, project, flags, managed or plugin. It is thread, with an empty
--- `path`, for a server that the thread has and no file names.
---@class codexmcp.File
---@field layer string
---@field path string

--- `reason` is requirements, managed, flags, readOnly, turnActive, remote or thread.
---@class codexmcp.Lock
---@field reason string
---@field message string

--- `ok` is null if only Codex can tell. `finishedAt` is in seconds since 1970.
---@class codexmcp.ProbeSummary
---@field ok boolean | nil
---@field message string
---@field durationMs integer
---@field finishedAt number

--- `enabled` says whether the model gets the tool. If not, `reason` says why, and `cause` is
--- disabled_tools, enabled_tools, schema, app_only, omit_tools_from, off or failing. `checked` is
--- where to draw the box: it is what the lists say, and `hiddenBy` names the one that says no.
--- `notes` tell what is amiss with a tool that the model does get, under `modelName`. `tokens` is
--- its size once loaded. `label` has all of this in words.
---@class codexmcp.ToolRow
---@field name string
---@field enabled boolean
---@field checked boolean
---@field hiddenBy string | nil
---@field cause string | nil
---@field reason string | nil
---@field notes string[]
---@field modelName string
---@field approvalMode string
---@field readOnly boolean | nil
---@field tokens integer
---@field description string
---@field parameters string[]
---@field label string

--- Either send `method` with `params`, or open the client's own `view`. The view `file` is the
--- `path` and `line` in `params`, and `restart` restarts the language server.
---@class codexmcp.Action
---@field id string
---@field title string
---@field method string | nil
---@field params table<string, any>
---@field view "add" | "config" | "definition" | "details" | "file" | "import" | "restart" | "runTool" | "settings" | "tools" | nil

--- Show the result's message with a button of this title. If the user agrees, send the request
--- again with these params added.
---@class codexmcp.Confirmation
---@field title string
---@field params table<string, any>

--- `via` is `thread` or `probe`, and null if the call was refused. `caveat` is there if the tool
--- ran although the model is known not to get it, and also ends `message`. So does `advice`, which
--- says what to do about a call that failed.
---@class codexmcp.CallReport: codexmcp.Attempt
---@field ok boolean
---@field text string
---@field durationMs integer
---@field via string | nil
---@field caveat? string
---@field advice? string

--- `text` is plain text. `actions` are all that can be done with the server now. Show the result of
--- a `usage` or `logs` request among them in a view. `row` has the known tools.
---@class codexmcp.Description: codexmcp.Result
---@field text string
---@field definition codexmcp.FileLine | nil
---@field actions codexmcp.Action[]
---@field row codexmcp.Row

--- A line of a config file, counted from 1.
---@class codexmcp.FileLine
---@field path string
---@field line integer

--- Plain text, to show as it is.
---@class codexmcp.Report: codexmcp.Result
---@field ok boolean
---@field text string

--- `text` holds all the rest. `troubles` are worst first, and it is `ok` if none is an error.
--- `setting` names the Codex, home, folder and daemon that were used.
---@class codexmcp.Diagnosis: codexmcp.Report
---@field headline string
---@field troubles codexmcp.Trouble[]
---@field needs codexmcp.Need[]
---@field servers codexmcp.Checkup[]
---@field setting table<string, string>

--- One thing that is wrong, and what to do. An `error` keeps a server or tools from the model.
--- `code` is a rule's, or one of codex-missing, codex-stalls, codex-unsupported, code-mode-host,
--- unreachable, invalid-config, missing-profile, unknown-server, thread-server, no-servers,
--- disabled, not-applied, no-tools and logged-failure. `server` is a row's `title`, `place` is a
--- file and line, and `evidence` holds lines such as stderr.
---@class codexmcp.Trouble
---@field level "error" | "note" | "warning"
---@field code string
---@field cause string
---@field cure string
---@field server string | nil
---@field place string | nil
---@field evidence string[]

--- Something that the user has yet to set, log in to or install, for these `servers`. It is not
--- `certain` if only contacting a server of an untrusted project could tell.
---@class codexmcp.Need
---@field kind "login" | "program" | "variable"
---@field name string
---@field servers string[]
---@field certain boolean

--- One server in a line. `details` say how it is started.
---@class codexmcp.Checkup
---@field name string
---@field verdict "error" | "off" | "ok" | "unknown" | "warning"
---@field summary string
---@field details string[]

--- Newest first. `message` says why the list is empty, if it is.
---@class codexmcp.PastChanges: codexmcp.Result
---@field data codexmcp.PastChange[]
---@field message string

--- One change. `time` is in seconds since 1970, and `label` is the line to show for it. One from
--- `outside` was made by another program, and dropped servers. `undoes` is the `id` of the change
--- that it took back. `diff` has its secrets masked.
---@class codexmcp.PastChange
---@field id integer
---@field time number
---@field summary string
---@field label string
---@field files string[]
---@field outside boolean
---@field undone boolean
---@field undoes integer | nil
---@field diff string | nil

--- `message` says why the list is empty, if it is.
---@class codexmcp.Choices: codexmcp.Result
---@field data codexmcp.Choice[]
---@field message string

--- Something to pick from a list, with the params to send for it.
---@class codexmcp.Choice
---@field label string
---@field detail string
---@field params table<string, any>

--- `loads` is false if Codex would refuse the config. `version` changes with any layer, and
--- `generation` with any row. `message` is the one sentence to show above the rows, and `summary` a
--- few words for a status bar. `groups` are in the order to draw, and may have no rows. `nextSteps`
--- are the buttons for the message. `approvalModes` are those that `setTool` takes, and
--- `approvalChoices` say what each means. `currentSet` is the `title` of the set that matches.
---@class codexmcp.Status: codexmcp.Result
---@field data codexmcp.Row[]
---@field nextCursor string | nil
---@field loads boolean
---@field generation integer
---@field version string
---@field session codexmcp.Session | nil
---@field message string
---@field summary string
---@field userFile string
---@field approvalModes string[]
---@field approvalChoices codexmcp.Choice[]
---@field groups codexmcp.Group[]
---@field nextSteps codexmcp.Action[]
---@field currentSet string | nil

--- The Codex thread that is followed.
---@class codexmcp.Session
---@field threadId string
---@field turnActive boolean
---@field name string
---@field cwd string
---@field codexVersion string

--- Where servers come from, to say once above their rows. `detail` names the file.
---@class codexmcp.Group
---@field id string
---@field title string
---@field detail string

--- `data` is oldest first, and `notes` explain it or its absence. `text` holds both. It is not `ok`
--- if there is no log that can be read.
---@class codexmcp.Logs: codexmcp.Report
---@field data codexmcp.LoggedLine[]
---@field notes string[]
---@field cursor integer

--- `time` is in seconds since 1970, and `label` is the whole line to show. `alike` names the other
--- servers whose line it could be.
---@class codexmcp.LoggedLine
---@field time number
---@field kind "dropped" | "failed" | "message" | "started" | "stderr"
---@field text string
---@field label string
---@field alike string[]

--- `notes` are about the whole text. If `data` is empty, `message` says why.
---@class codexmcp.Preview: codexmcp.Result
---@field data codexmcp.PreviewEntry[]
---@field notes codexmcp.PreviewNote[]
---@field message string

--- One server as it would be saved. In `toml` and `launch`, what may be a secret is masked, and
--- plain settings are shown. `id` is what `names` takes. `scope` and `file` say where it would go.
--- If its name `isTaken`, it needs another `name` or `overwrite`. `variants` are the values that
--- `variant` takes. With a `refusal` it cannot be added as asked. `hasChoice` is set if there is
--- something to look at before saving.
---@class codexmcp.PreviewEntry
---@field id string
---@field name string
---@field isNameGuessed boolean
---@field isTaken boolean
---@field scope string | nil
---@field file string | nil
---@field toml string
---@field launch string
---@field variant string
---@field variants string[]
---@field inputs codexmcp.PreviewInput[]
---@field notes codexmcp.PreviewNote[]
---@field refusal string | nil
---@field hasChoice boolean

--- A value to ask the user for, and to send in `answers` under its `id`. Hide a `secret` one as it
--- is typed. An empty answer is none, and without a `required` one the server is not added.
---@class codexmcp.PreviewInput
---@field id string
---@field label string
---@field secret boolean
---@field required boolean
---@field default string | nil
---@field choices string[]

--- An `obstacle` keeps the server from starting, and a `warning` may. `lost` is a part that has no
--- form in Codex, and `guess` a choice that was made for the user.
---@class codexmcp.PreviewNote
---@field kind "guess" | "info" | "lost" | "obstacle" | "warning"
---@field text string

--- `ok` is null if only Codex can tell. `step` is launch, handshake or tools.
---@class codexmcp.ProbeReport: codexmcp.Attempt
---@field name string
---@field ok boolean | nil
---@field step string | nil
---@field cause string | nil
---@field durationMs integer
---@field tools codexmcp.ToolRow[]
---@field stderr string
---@field stdout string
---@field exitCode integer | nil
---@field httpStatus integer | nil
---@field advice string | nil

--- `ok` is false if a server failed, if Codex would refuse the config, or if all that could be
--- probed belongs to an untrusted project. `reason` is untrusted if such servers were left out.
---@class codexmcp.ProbeReports: codexmcp.Attempt
---@field ok boolean
---@field results codexmcp.ProbeReport[]

--- To add the server, send `text` to `preview` and `import`. The registry is not asked again, so
--- what is saved is what was shown. `import` then asks for a confirmation that names the publisher
--- and the command. `ways` has the best first. Without a `server`, `message` says why, and `error`
--- is invalid, notListed, rateLimited or registryError.
---@class codexmcp.RegistryEntry: codexmcp.Result
---@field server codexmcp.RegistryServer | nil
---@field ways codexmcp.RegistryWay[]
---@field suggestedName string
---@field text string
---@field message string
---@field error string | nil

--- A registry's entry. Its texts are a stranger's: show them as plain text. `publisher` is the
--- account or domain in its name. `variants` are the ways in which Codex can run it, and without
--- any, `refusal` says why. `label` and `detail` are the two lines for a picker.
---@class codexmcp.RegistryServer
---@field registryName string
---@field title string
---@field description string
---@field version string
---@field publisher string
---@field repository string
---@field deprecation string | nil
---@field variants string[]
---@field refusal string | nil
---@field label string
---@field detail string

--- One way to run a server, as `variant` names it. It has either a `launch`, which is the exact
--- command or URL before any of its `inputs` is answered, or a `refusal`.
---@class codexmcp.RegistryWay
---@field variant string
---@field launch string
---@field inputs codexmcp.PreviewInput[]
---@field refusal string | nil

--- `message` says why `data` is empty or incomplete. `error` is set if the search failed, to
--- invalid, rateLimited or registryError.
---@class codexmcp.RegistryResults: codexmcp.Result
---@field data codexmcp.RegistryServer[]
---@field nextCursor string | nil
---@field message string
---@field error string | nil

--- `message` says why the list is empty, or which file or set is passed over. `userFile` is the
--- user's `mcp-sets.toml`, which may not exist yet; it is null for a remote host.
---@class codexmcp.Sets: codexmcp.Result
---@field data codexmcp.SetRow[]
---@field message string
---@field userFile string | nil

--- A named set of servers. `title` is the name made safe to draw, and `detail` follows it.
--- `missing` are those of its `servers` that are not defined here. It is `current` if `useSet`
--- would switch nothing, and no such set is closer. `path` is the file that holds it.
---@class codexmcp.SetRow
---@field name string
---@field title string
---@field servers string[]
---@field missing string[]
---@field current boolean
---@field scope "project" | "user"
---@field path string
---@field detail string

--- `data` has every configured server, or the named one, most called first. `others` has the calls
--- of servers that are not configured here. `headings` are for a server's cells, and `toolHeadings`
--- for a tool's. `message` says how much history was seen, `notes` go below the ranking, and
--- `actions` turn off all the unused servers at once.
---@class codexmcp.UsageReport: codexmcp.Result
---@field data codexmcp.ServerUsage[]
---@field others table<string, integer>
---@field history codexmcp.HistorySeen
---@field headings string[]
---@field toolHeadings string[]
---@field message string
---@field notes string[]
---@field actions codexmcp.Action[]

--- One line of the ranking. To draw it, take `title`, a bar of length `share` (0 to 1) whose end
--- `failedShare` is in another colour, the `cells` under the report's headings, and the `note`.
--- `use` is `unused` if it was on offer and never called, and `unknown` if it was not called and
--- Codex did not record the offer. `lastUsed` is in seconds since 1970, and may lie before the
--- chosen days. `actions` turn it off, if it is unused.
---@class codexmcp.Usage
---@field name string
---@field title string
---@field calls integer
---@field failures integer
---@field commonestFailure "closed" | "notApproved" | "other" | "protocol" | "timeout" | "toolError" | nil
---@field failureKinds table<string, integer>
---@field medianMs number | nil
---@field lastUsed integer | nil
---@field use "notOffered" | "unknown" | "unused" | "used"
---@field share number
---@field failedShare number
---@field cells string[]
---@field note string
---@field actions codexmcp.Action[]

--- `sessionsOffered` counts the sessions in which Codex recorded it as on offer. The start-up time
--- and the sizes are null until the server has been probed. `tools` are ranked too, and
--- `toolActions` turn off all the unused ones.
---@class codexmcp.ServerUsage: codexmcp.Usage
---@field enabled boolean
---@field sessionsOffered integer
---@field startupMs integer | nil
---@field alwaysTokens integer | nil
---@field loadedTokens integer | nil
---@field tools codexmcp.ToolUsage[]
---@field toolActions codexmcp.Action[]

--- `tokens` is its size once loaded, if that is known.
---@class codexmcp.ToolUsage: codexmcp.Usage
---@field tokens integer | nil

--- The history that was counted, from its `first` turn to its `last`, in seconds since 1970. In
--- `silentSessions`, Codex did not record which servers were on offer.
---@class codexmcp.HistorySeen
---@field sessions integer
---@field silentSessions integer
---@field first integer | nil
---@field last integer | nil
---@field unreadableFiles integer

--- The rows that have changed or gone, with the other fields as in `Status`. `folder` is the URI of
--- their workspace folder, for a client that announces `folders`.
---@class codexmcp.StatusChange
---@field generation integer
---@field changed codexmcp.Row[]
---@field removed string[]
---@field session codexmcp.Session | nil
---@field loads boolean
---@field message string
---@field summary string
---@field groups codexmcp.Group[]
---@field nextSteps codexmcp.Action[]
---@field currentSet string | nil
---@field folder string | nil

--- Whether an open file has unsaved changes. `true` holds until the client says otherwise, and
--- `false` only until the text next changes.
---@class codexmcp.DirtyChange
---@field uri string
---@field dirty boolean

---@alias codexmcp.Method
---| "add"
---| "callTool"
---| "describe"
---| "doctor"
---| "edit"
---| "history"
---| "import"
---| "importSources"
---| "status"
---| "inventory"
---| "login"
---| "logout"
---| "logs"
---| "moveSecrets"
---| "preview"
---| "probe"
---| "probeAll"
---| "refresh"
---| "registryEntry"
---| "searchRegistry"
---| "remove"
---| "rename"
---| "restart"
---| "scopes"
---| "setEnabled"
---| "setTool"
---| "sets"
---| "saveSet"
---| "removeSet"
---| "useSet"
---| "threads"
---| "followThread"
---| "trust"
---| "undo"
---| "usage"
