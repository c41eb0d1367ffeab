# The deepest chain of stack frames in a program, from what gcc -fcallgraph-info=su writes. Prints the bytes, and the
# chain on standard error. It fails on whatever it cannot follow, so the figure is a bound on Larder's own frames.
#
# Usage: awk [-v without=PATTERN] -f stack.awk calls.txt NAME.symbols NAME.s NAME.ci

function fail(why) {
  print "stack.awk: " why > "/dev/stderr"
  failed = 1
  exit 1
}

# A function local to the file is titled "FILE:NAME".
function symbol(title) {
  sub(/.*:/, "", title)
  return title in alias ? alias[title] : title
}

function source_line(place,   part, text, n) {
  split(place, part, ":")
  for (n = 0; n < part[2] + 0; ++n) getline text < part[1]
  close(part[1])
  return part[1] ":" text
}

function add_call(caller, callee) { callees[caller, ++call_count[caller]] = callee }

function add_calls(caller, pattern,   name, found) {
  for (name in frame) if (name ~ pattern && name in linked) { add_call(caller, name); found = 1 }
  if (!found && pattern !~ /^-/) fail("no function matches " pattern)
}

function resolve(caller, place,   text, pattern) {
  text = source_line(place)
  for (pattern in target_at) if (text ~ pattern) return add_calls(caller, target_at[pattern])
  fail("calls.txt does not say where the call at " place " goes")
}

# A visit is a function's name after what its chain has been through: a + for one of those that come `once`, and the
# number of each function that has been lent, in brackets.
function depth(visit,   name, past, i, callee, below) {
  if (visit in total) return total[visit]
  name = past = visit
  sub(/.* /, "", name)
  sub(/[^ ]*$/, "", past)
  if (name ~ once) past = past "+ "
  for (i = 1; i <= lent_count; ++i) if ((name, i) in lends && !index(past, "[" i "]")) past = past "[" i "] "
  if (visit in open) fail("recursion through " name)
  if (!(name in frame) && name ~ /^_ZNK?6larder/) fail("no frame is known for " name)
  open[visit] = reached[name] = 1
  most[visit] = 0
  for (i = 1; i <= call_count[name]; ++i) {
    callee = callees[name, i]
    if (index(past, "+") && callee ~ once) continue
    if (callee in lent_number && !index(past, "[" lent_number[callee] "]")) continue
    below = depth(past callee)
    if (below > most[visit] && (without == "" || callee !~ without)) { most[visit] = below; deepest[visit] = past callee }
  }
  delete open[visit]
  below = most[visit] + (name in frame ? frame[name] : 0)
  total[visit] = below
  return below
}

FILENAME ~ /txt$/ && $1 == "lent" { lent = $2 }
FILENAME ~ /txt$/ && $1 == "once" { once = $2 }
FILENAME ~ /txt$/ && $1 == "at" { target_at[$2] = $3 }
FILENAME ~ /txt$/ && $1 == "from" { target_from[$2] = $3 }
FILENAME ~ /txt$/ && $1 == "root" { roots = roots (roots == "" ? "" : "|") $2 }
FILENAME ~ /symbols$/ { linked[$NF] = 1 }
FILENAME ~ /\.s$/ && $1 == ".thumb_set" { split($2, pair, ","); alias[pair[1]] = pair[2] }
FILENAME ~ /\.s$/ && $1 == ".type" { holder = $2; sub(/,/, "", holder); is_code = $3 == "%function" }
FILENAME ~ /\.s$/ && $1 !~ /^\.(section|weak|global|type|size|ascii)$|:$/ && lent != "" && $0 ~ lent {
  if ($1 != ".word" || !is_code) fail(holder " has the address of a lent function in a way that cannot be followed")
  if (!($2 in lent_number)) lent_number[$2] = ++lent_count
  lends[holder, lent_number[$2]] = 1
}

$1 == "node:" {
  split($0, quoted, "\"")
  name = symbol(quoted[2])
  if (quoted[4] ~ /bytes \(dynamic/) fail(name " has a frame of no fixed size")
  if (match(quoted[4], /[0-9]+ bytes/)) frame[name] = substr(quoted[4], RSTART, RLENGTH) + 0
  known[name] = 1
}

$1 == "edge:" {
  split($0, quoted, "\"")
  if (quoted[4] == "__indirect_call") indirect[symbol(quoted[2]), quoted[6]] = 1
  else add_call(symbol(quoted[2]), symbol(quoted[4]))
}

END {
  if (failed) exit 1
  for (call in indirect) {
    split(call, pair, SUBSEP)
    if (pair[1] in linked) resolve(pair[1], pair[2])
  }
  for (outside in target_from) for (each in known) if (each ~ outside) add_calls(each, target_from[outside])
  for (each in frame) if (each ~ roots && depth(each) > worst) { worst = depth(each); top = each }
  for (each in frame) {
    if (each in linked && !(each in reached)) fail(each " is linked, but no known call reaches it")
  }
  for (; top != ""; top = deepest[top]) {
    each = top
    sub(/.* /, "", each)
    printf "%6d  %s\n", frame[each], each > "/dev/stderr"
  }
  print worst
}
