// The JSON of view.go.

interface Failure { type: string; message: string; fix?: string }
interface Box { x: number; y: number; width: number; height: number }
interface Shot { picture?: string; width?: number; height?: number; target?: Box; url?: string; title?: string }
interface Argument { name: string; value: string; role?: string }
interface Mend { step: number; line: number; reason: string; was: string; now: string[] | null }
interface Decision { policy: string; verdict: string; reason?: string; question: string; action?: string; subject?: string; approved?: boolean }

interface PageState {
  url: string; title?: string; navigated?: boolean; snapshot?: string; changes?: string; fileChooser?: boolean;
  passing?: string[]; downloads?: string[]; blocked?: string[]; pending?: string[]; warnings?: string[];
  tabs?: { index: number; url: string; title?: string; current?: boolean }[];
  dialog?: { type: string; message: string };
}

interface Entry {
  id: number; kind: 'thought' | 'action' | 'verdict' | 'person' | 'end'; step?: number; level?: number; elapsedMs: number; running?: boolean;
  text?: string; tokens?: number; error?: Failure;
  action?: string; args?: Argument[]; page?: PageState; before?: Shot; after?: Shot; decision?: Decision;
}

interface Usage {
  inputTokens: number; cachedInputTokens: number; outputTokens: number;
  steps: number; modelCalls: number; modelMs: number; elapsedMs: number;
}

interface Outcome { success: boolean; stopReason: string; message?: string; error?: Failure; output?: string; files?: string[]; mends?: Mend[] }

interface View {
  revision: number; task?: string; startUrl?: string; model?: string; condition?: string; replay?: boolean; variables?: string[];
  started?: string; usage: Usage; thinking?: boolean; outcome?: Outcome; entries: Entry[]; omitted?: number; omittedAfter?: number;
}
