# SPDX-License-Identifier: MIT
# Completion for rdmatool, which supplies the candidates. Nothing typed or offered is ever evaluated.

function __rdmatool_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l partial (string unescape -- "$typed")
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -l lines ($program __complete -- $words[2..] "$partial" 2>/dev/null)

    if test "$lines[1]" = files
        set -l option (string match -r -- '^--[^=]*=' "$partial")
        printf '%s\n' "$option"(__fish_complete_path (string replace -- "$option" '' "$partial"))
    else
        string join \n -- $lines[2..]
    end
end

complete -c rdmatool -f -k -a '(__rdmatool_complete)'
