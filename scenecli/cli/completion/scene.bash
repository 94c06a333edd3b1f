# Tab completion for scene. It uses nothing that stops the bash 3.2 of macOS, which has no compopt.
_scene_completion() {
    local paths word about
    COMPREPLY=()
    # After a redirection comes a file, whatever the command.
    [[ $3 == *[\<\>] ]] && return
    {
        read -r paths
        while IFS=$'\t' read -r word about; do
            COMPREPLY+=("$word")
        done
    } <<< "$(command "$1" --complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)"
    {
        [[ $paths == files ]] || compopt +o default
        [[ $paths == folders ]] && compopt -o dirnames
        [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
    } 2>/dev/null
    return 0
}

complete -o default -F _scene_completion scene
