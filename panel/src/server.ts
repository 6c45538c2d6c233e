/** The calls to grader/panel/handlers.py. */

import { URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";

export type Fields = Record<string, string | undefined>;

export interface View {
  html: string;
  has_exchange: boolean;
  refresh_seconds: number;
}

export interface Question {
  title: string;
  html: string;
  accept: string;
  cancel: string;
  is_risky: boolean;
  fields: Fields;
}

/** What is left for the browser to do after an action. See grader/panel/outcome.py. */
export interface Outcome {
  reload: string;
  open: string[];
  cell: number | null;
  question: Question | null;
}

async function call<Answer>(path: string, body?: Fields): Promise<Answer> {
  const settings = ServerConnection.makeSettings();
  // An open panel must not keep the hub from stopping an idle server.
  const url = URLExt.join(settings.baseUrl, "grader", path) + "?no_track_activity=1";
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await ServerConnection.makeRequest(url, request, settings);
  if (!response.ok) {
    throw await ServerConnection.ResponseError.create(response);
  }
  return (await response.json()) as Answer;
}

export function view(): Promise<View> {
  return call<View>("panel");
}

/** An action may take minutes, and a hub's proxy gives up on a request after 20 seconds. */
export async function act(fields: Fields, onWaiting: () => void): Promise<Outcome> {
  let job = await call<{ id: string; outcome: Outcome | null }>("jobs", fields);
  while (!job.outcome) {
    onWaiting();
    job = await call(`jobs/${job.id}`);
  }
  return job.outcome;
}
