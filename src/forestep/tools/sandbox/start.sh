# Read by bash before each command. It takes up the last command's variables and folder, and saves its own at the end.
unset BASH_ENV
declare -p >/run/shell/defaults
source /run/shell/variables 2>/dev/null

__save_shell() {
  declare -p | /usr/bin/grep -avxFf /run/shell/defaults |
    /usr/bin/grep -avE '^declare -\S+ (_|BASH\w*|FUNCNAME|PIPESTATUS|DIRSTACK|GROUPS|LINENO|S?RANDOM|SECONDS|EPOCH\w*|SHELLOPTS|HISTCMD)(=|$)'
  builtin printf %s "$PWD" >|/run/shell/folder
  unset -f __save_shell
  declare -f
}
trap '{ set +eux; __save_shell >|/run/shell/variables; } 2>/dev/null' EXIT

if ! OLDPWD=$OLDPWD builtin cd -- "$PWD" 2>/dev/null; then
  echo "The command did not run, since the working folder $PWD is gone. The next one starts in /work."
  builtin cd /work
  exit 1
fi
