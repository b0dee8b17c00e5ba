#compdef rdmatool
# SPDX-License-Identifier: MIT
# Completion for rdmatool, which supplies the candidates. Nothing typed or offered is ever evaluated.

local -a lines bare described shown suffix
local line word partial=$PREFIX

[[ $compstate[quote] == \' ]] || partial=${(Q)${:-$compstate[quote]$PREFIX$compstate[quote]}}
lines=("${(@f)$(${${(Q)words[1]}/#\~\//$HOME/} __complete -- "${(@Q)words[2,CURRENT-1]}" "$partial" 2>/dev/null)}")

case $lines[1] in
files)
	compset -P '--*='
	_files
	return
	;;
lists) suffix=(-S '') ;;
esac

for line in "${(@)lines[2,-1]}"; do
	word=${line%%$'\t'*}
	if [[ $line == *$'\t' ]]; then
		bare+=("$word")
	else
		described+=("$word")
		printf -v line '%-20s -- %s' "$word" "${line#*$'\t'}"
		shown+=("$line")
	fi
done
compadd "$suffix[@]" -l -d shown -a described
compadd "$suffix[@]" -a bare
((compstate[nmatches]))
