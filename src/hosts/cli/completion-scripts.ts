// Each script passes the line's words to `mcp-manager completion words`, and offers the lines that it prints.
// With no lines, the shell completes a file's name.

const BASH = `_mcp_manager() {
  local line=\${COMP_LINE:0:COMP_POINT} words current candidate
  read -ra words <<< "$line"
  [[ $line == *" " ]] && words+=("")
  current=\${words[\${#words[@]}-1]}
  COMPREPLY=()
  while IFS= read -r candidate; do
    # Bash replaces only the part of the word after an = or a colon.
    COMPREPLY+=("\${candidate#"\${current%"$2"}"}")
    [[ $candidate == *[=/] ]] && compopt -o nospace 2>/dev/null
  done < <(mcp-manager completion words -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _mcp_manager mcp-manager`;

const ZSH = `#compdef mcp-manager
_mcp-manager() {
  local -a candidates
  candidates=(\${(f)"$(mcp-manager completion words -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#candidates )) || { _files; return }
  compadd -S '' -- \${(M)candidates:#*[=/]}
  compadd -- \${candidates:#*[=/]}
}
if [[ $funcstack[1] == _mcp-manager ]]; then _mcp-manager; else compdef _mcp-manager mcp-manager; fi`;

const FISH = `function __mcp_manager
  set -l current (commandline -ct)
  mcp-manager completion words -- (commandline -opc)[2..] "$current" 2>/dev/null | string match -r '.+'
  or __fish_complete_path "$current"
end
complete -c mcp-manager -f -a '(__mcp_manager)'`;

export const COMPLETION_SCRIPTS: Record<"bash" | "zsh" | "fish", string> = {
  bash: BASH,
  zsh: ZSH,
  fish: FISH,
};
