# SPDX-License-Identifier: MIT
# Completion for rdmatool, which supplies the candidates. Nothing typed or offered is ever evaluated.

# Splits the line before the cursor into $words, without their quoting. $quote is one left open.
_rdmatool_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' begun='' char i

	for ((i = 0; i < ${#line}; i++)); do
		char=${line:i:1}
		if [[ $char == "$quote" ]]; then
			quote=
		elif [[ $char == \\ && (! $quote || ($quote == \" && ${line:i+1:1} == [\$\`\"\\])) ]]; then
			i=$((i + 1))
			word+=${line:i:1}
		elif [[ ! $quote && $char == [\'\"] ]]; then
			quote=$char
		elif [[ ! $quote && $char == [[:space:]] ]]; then
			[[ ! $begun ]] || words+=("$word")
			word='' begun=''
			continue
		else
			word+=$char
		fi
		begun=1
	done
	words+=("$word")
}

# Appends TEXT to $reply, quoted to suit the open $quote.
_rdmatool_quote() {
	local char i

	for ((i = 0; i < ${#1}; i++)); do
		char=${1:i:1}
		case $quote$char in
		\'\') reply+="'\\''" ;;
		\"!) reply+='"\!"' ;;
		\"[\$\`\"\\]) reply+=\\$char ;;
		[\'\"]? | [[:alnum:]_./,:=+@%^-]) reply+=$char ;;
		*) reply+=\\$char ;;
		esac
	done
}

_rdmatool() {
	local words=() quote='' kind word reply typed=$2

	COMPREPLY=()
	_rdmatool_split
	# A backslash at the cursor quotes nothing yet.
	[[ $quote || $typed != *\\ || ${words[-1]} == *\\ ]] || typed=${typed%\\}
	{
		read -r kind
		while IFS=$'\t' read -r word _; do
			reply=$typed
			_rdmatool_quote "${word:${#words[-1]}}"
			COMPREPLY+=("$reply")
		done
	} < <("${1/#\~\//$HOME/}" __complete -- "${words[@]:1}" 2>/dev/null)
	case $kind in
	lists) compopt -o nospace ;;
	files) COMPREPLY=() && compopt -o default ;;
	esac
}

complete -F _rdmatool rdmatool
