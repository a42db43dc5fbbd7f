// Shows errors. An internal error, the server's or the extension's, has a button for the log.

import { CancellationError, window } from "vscode";
import {
  ErrorCodes,
  MessageType,
  type Middleware,
  ResponseError,
  type ShowMessageParams,
} from "vscode-languageclient/node";
import { log } from "./log";
import { inert, messageOf } from "./text";

/** Runs `work`, and shows why if it fails. */
export async function reportingErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof CancellationError) return;
    if (!isInternalError(error)) return void window.showErrorMessage(messageOf(error));
    // The server has logged its own traceback.
    if (!(error instanceof ResponseError)) log.error(error);
    void showFailure(messageOf(error));
  }
}

export async function showFailure(message: string): Promise<void> {
  if (await window.showErrorMessage(message, "Show Log")) log.show();
}

/** Handles `window/showMessage`. The server uses the type Error only for internal errors. */
export function showServerMessage({ type, message }: ShowMessageParams): void {
  if (type === MessageType.Error) void showFailure(inert(message));
  else if (type === MessageType.Warning) void window.showWarningMessage(inert(message));
  else void window.showInformationMessage(inert(message));
}

/**
 * Every request passes through this, so no caller can hide an internal error. A lens is requested
 * at each keystroke, so a repeated error is shown again only after its method has succeeded.
 */
export function createRequestMiddleware(): Middleware["sendRequest"] {
  const lastErrorByMethod = new Map<string, string>();
  return async (type, params, token, next) => {
    const method = typeof type === "string" ? type : type.method;
    try {
      const result = await next(type, params, token);
      lastErrorByMethod.delete(method);
      return result;
    } catch (error) {
      // VS Code shows some of these, such as a refused rename, in a notification.
      if (error instanceof Error) error.message = inert(error.message);
      if (isInternalError(error) && lastErrorByMethod.get(method) !== error.message) {
        lastErrorByMethod.set(method, error.message);
        void showFailure(error.message);
      }
      throw error;
    }
  };
}

/** Whether a request failed because the server exited or was stopped, which has its own message. */
export function isDisconnection(error: unknown): boolean {
  const codes: number[] = [
    ErrorCodes.PendingResponseRejected,
    ErrorCodes.ConnectionInactive,
    ErrorCodes.MessageWriteError,
  ];
  return error instanceof ResponseError && codes.includes(error.code);
}

/** The extension throws a plain `Error` for expected failures, so a `TypeError` is a defect. */
function isInternalError(error: unknown): error is Error {
  if (error instanceof ResponseError) return error.code === ErrorCodes.InternalError;
  return [TypeError, RangeError, ReferenceError, SyntaxError].some((type) => error instanceof type);
}
