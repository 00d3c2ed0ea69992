# Tells the states of some jobs of one allocation, as rows of "FOLDER TASK STATE REASON EXIT_CODE NODES".
#
# It reads "want FOLDER [hold]" for each job, "request NAME" for each request that the keeper has yet to take, and
# then the keeper's log. That has the same rows with a dot after each, and "open" and "closed" where the keeper has
# started and ended. A last "closed" may come from the caller, for a keeper that could not write it.

$1 == "want" { wanted[$2] = $3 }
$1 == "request" { request[++requestCount] = $2 }
$1 == "open" { phase = "open" }
$1 == "closed" {
	phase = "closed"
	for (unit in state) cutOff(unit)
}
NF == 7 && $7 == "." && $1 in wanted { set($1 " " $2, $3, $4 " " $5 " " $6) }

END {
	for (i = 1; i <= requestCount; i++) if (split(request[i], word, "+") > 1 && word[1] == "run") {
		unit = word[2] " -"
		if (!(word[2] in wanted) || unit in state) continue
		if (wanted[word[2]] == "hold") set(unit, "held", "- - -")
		else wait(unit)
	}
	for (i = 1; i <= requestCount; i++) if (split(request[i], word, "+") > 1) foresee(word[1], word[2])
	for (i = 1; i <= unitCount; i++) {
		if (phase == "closed") cutOff(order[i])
		print order[i], state[order[i]], rest[order[i]]
	}
}

function set(unit, newState, newRest) {
	if (!(unit in state)) order[++unitCount] = unit
	state[unit] = newState
	rest[unit] = newRest
}

function wait(unit) { set(unit, "queued", (phase == "" ? "allocation" : "-") " - -") }

function waits(unit) { return unit in state && state[unit] ~ /^(queued|held)$/ }

function cutOff(unit,    field) {
	split(rest[unit], field, " ")
	if (waits(unit)) set(unit, "failed", "neverStarted - -")
	else if (state[unit] ~ /^(running|suspended)$/) set(unit, "failed", "allocationEnded - " field[3])
}

# Shows what a request will do to a job that waits. Only a keeper that has yet to start is sure not to start it first.
function foresee(verb, target,    part, whole, unit) {
	unit = split(target, part, "@") > 1 ? part[1] " " part[2] : part[1] " -"
	whole = part[1] " -"
	if (phase == "open" || !waits(whole)) return
	if (verb == "cancel" && (unit == whole || !(unit in state))) set(unit, "cancelled", "- - -")
	else if (verb == "hold") set(unit, "held", "- - -")
	else if (verb == "release") wait(unit)
}
