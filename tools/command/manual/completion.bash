# shellcheck shell=bash
# Bash completion for treekeccak. Commands, options and their choices are read from its --help.

_treekeccak_commands() {
  "$1" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

_treekeccak_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1")
}

# _treekeccak_value WORD PLACEHOLDER MEANING
_treekeccak_value() {
  local choice choices=()

  if [[ $2 =~ ^(FILE|PATH|PEM)$|\. ]]; then
    compopt -o default
  elif [[ $3 =~ ^[a-z0-9-]+\ \(default\) ]]; then
    # As in "auto (default), cuda or cpu". One with capitals is a pattern.
    read -ra choices <<<"${3//,/}"
    for choice in "${choices[@]}"; do
      if [[ $choice != or && $choice != *[[:upper:]\(]* && $choice == "$1"* ]]; then
        COMPREPLY+=("$choice")
      fi
    done
  fi
}

_treekeccak() {
  local program=${1/#\~\//$HOME/} word=$2 previous=$3 help line names=
  local option='^  ((-[[:alnum:]]), )?(--[[:alnum:]-]+)(=([^ ]+))? +(.*)'

  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    if [[ $word == -* ]]; then
      _treekeccak_offer "$word" '--help --version'
    else
      _treekeccak_offer "$word" "$(_treekeccak_commands "$program")"
    fi
    return
  fi
  if [[ " ${COMP_WORDS[*]:2:COMP_CWORD-2} " == *' -- '* ]]; then
    compopt -o default
    return
  fi

  # Bash makes three words of --option=value.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

  help=$(LC_ALL=C "$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
  while IFS= read -r line; do
    [[ $line =~ $option ]] || continue
    names+=" ${BASH_REMATCH[3]}"
    if [[ ${BASH_REMATCH[5]} && ($previous == "${BASH_REMATCH[2]}" || $previous == "${BASH_REMATCH[3]}") ]]; then
      _treekeccak_value "$word" "${BASH_REMATCH[5]}" "${BASH_REMATCH[6]}"
      return
    fi
  done <<<"$help"

  # A command whose usage line ends with its options takes no files.
  local no_files='\[OPTION[^]]*] *'$'\n'
  if [[ $word == -* || $help =~ $no_files ]]; then
    _treekeccak_offer "$word" "$names"
  else
    compopt -o default
  fi
}

complete -F _treekeccak treekeccak
