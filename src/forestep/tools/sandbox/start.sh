# Runs the command in $1 with the last command's variables and folder, and then writes down its own.
# It writes with builtins only, since the command may have left no way to start a program.
__settings() {
  declare -p
  shopt -p
  umask -p
}
__write_down() {
  set +eux
  __settings
  printf '\0'
  declare -f
  printf '\0%s\0' "$PWD"
} >|/run/shell/ended
__settings >/run/shell/defaults
source /run/shell/variables 2>/dev/null
trap '{ __write_down; } 2>/dev/null' EXIT

if ! OLDPWD=$OLDPWD builtin cd -- "$PWD" 2>/dev/null; then
  echo "The command did not run, since the working folder $PWD is gone. The next one starts in /work."
  builtin cd /work
  exit 1
fi
eval "shift; $1"
{
  set -- $?
  __write_down # Now too, since the command may have replaced the trap.
} 2>/dev/null
exit "$1"
