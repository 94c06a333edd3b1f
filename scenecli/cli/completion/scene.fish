# Tab completion for scene.
function __scene_complete
    set -l token (commandline --current-token --cut-at-cursor)
    set -l typed (string unescape -- $token)
    set -l words (commandline --current-process --cut-at-cursor --tokenize) "$typed"
    # fish has quoting of its own, and scene reads that of a POSIX shell.
    set -l line (string replace --all --regex -- '(\W)' '\\\\$1' $words | string join ' ')
    set -l reply (command scene --complete "$line" 2>/dev/null)
    string join \n -- $reply[2..-1]
    # A command that fish does not know gets its usual completion of paths.
    switch "$reply[1]"
        case files
            complete --do-complete "__scene_paths $token"
        case folders
            complete --do-complete "__scene_paths $token" | string match -- '*/'
    end
end

complete --command scene --no-files --arguments '(__scene_complete)'
