# Timed stages and cached folders for .ci/run, which sets $scratch.

background_stages=()

# stage TITLE COMMAND...: runs the command in a subshell, and notes how long it took.
stage() {
  local title=$1 started=$SECONDS
  shift
  echo "== $title"
  ("$@")
  printf '%5d s  %s\n' $((SECONDS - started)) "$title" | tee -a "$scratch/times"
}

# The same in the background, in a process group of its own. Its output waits for finish_background_stages.
start_stage() {
  local log=$scratch/stage-${#background_stages[@]}.log
  set -m
  (set +m; stage "$@") </dev/null >"$log" 2>&1 &
  set +m
  background_stages+=($!)
}

finish_background_stages() {
  local index status
  for index in "${!background_stages[@]}"; do
    status=0
    wait "${background_stages[index]}" || status=$?
    unset "background_stages[index]"
    cat "$scratch/stage-$index.log"
    ((status == 0)) || exit "$status"
  done
}

stop_background_stages() {
  local group
  for group in "${background_stages[@]}"; do
    kill -- "-$group" 2>/dev/null || true
  done
}

print_times() {
  echo "== Times"
  cat "$scratch/times"
  printf '%5d s  %s\n' "$SECONDS" "In all, with some stages side by side"
}

# A short digest of standard input.
key() {
  sha256sum | cut -c1-16
}

# made_once FOLDER COMMAND...: unless the folder exists, the command gets an empty one to fill as its last word.
# That is renamed when it is complete, so a run that is cut short leaves nothing that looks finished.
made_once() {
  local folder=$1 unfinished
  shift
  if [[ ! -d $folder ]]; then
    unfinished=$(mktemp -d "$folder.unfinished-XXXXXX")
    "$@" "$unfinished"
    mv -T "$unfinished" "$folder" || [[ -d $folder ]] # Another run may have been quicker.
  fi
  touch "$folder"
}
