#compdef scene

_scene() {
  local -a lines whole unfinished
  local line word about result=1
  lines=("${(@f)$(command scene --complete "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  for line in "${(@)lines[2,-1]}"; do
    # _describe reads "word:about", with backslashes as escapes.
    word=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}
    about=${line#*$'\t'}
    if [[ $word == *= ]]; then
      unfinished+=("$word${about:+:$about}")
    else
      whole+=("$word${about:+:$about}")
    fi
  done
  _describe value whole -- unfinished -S '' && result=0
  compset -P 1 '--[a-z-]##='
  case $lines[1] in
    files) _files && result=0 ;;
    folders) _path_files -/ && result=0 ;;
  esac
  return result
}

# From $fpath, this file is the function's body and runs at the first Tab. Sourced, it only has to register.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _scene "$@"
else
  compdef _scene scene
fi
