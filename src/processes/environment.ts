const BASICS =
  /^(?:PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS)$/;

/** What says who the user is to git, and where its settings are. */
const FOR_GIT =
  /^(?:GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)|GIT_CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM)|EMAIL|GNUPGHOME|SSH_AUTH_SOCK)$/;

/** Set inside a git hook, these would point a worktree's commands at the user's own checkout. */
const OF_THE_CHECKOUT = /^(?:GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)|OLDPWD|PWD)$/;

function pick(env: NodeJS.ProcessEnv, isWanted: (name: string) => boolean): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => isWanted(name)));
}

/** An environment without anything that could be a secret. */
export function basicEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return pick(env, (name) => BASICS.test(name));
}

export function gitEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return pick(env, (name) => BASICS.test(name) || FOR_GIT.test(name));
}

export function worktreeEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return pick(env, (name) => !OF_THE_CHECKOUT.test(name));
}
