# Prints a block of KEY=VALUE lines for each job, or each group of an array's tasks.
#
# The input is qstat -xml -f -r, which has a job once for each queue instance that it is in.
# Then may follow "@holds" and qstat -xml -s huho; "@wanted" and the ids to keep, if not all;
# and "@details" and qstat -j. With choose=1 it prints the lists of ids for that instead, of
# no more than `most` jobs.
/^@(holds|wanted|details)$/ { part = $0; next }
part == "@wanted" { wanted[$0]; filtered = 1; next }

part == "@details" {
	if (/^=====/) { id = key = ""; next }
	value = $0
	if (/^[^ ]/) { key = substr(value, 1, index(value, ":") - 1); value = substr(value, length(key) + 2); gsub(/ +/, " ", key) }
	sub(/^ +/, "", value)
	sub(/ +$/, "", value)
	if (key == "job_number" && id == "") id = value
	else if (key == "scheduling info") explain(value)
	else if (!((id, key) in detail)) detail[id, key] = value
	if (key ~ /^error reason/ && !((id, "error") in detail)) detail[id, "error"] = value
	next
}

{
	tag = value = $0
	sub(/^ *</, "", tag); sub(/[ >].*/, "", tag)
	sub(/^[^>]*>/, "", value); sub(/<.*/, "", value)
}
tag == "Queue-List" || tag == "/Queue-List" { split("", instance); next }
tag == "job_list" { split("", entry); inJob = 1; next }
tag == "/job_list" { take(); inJob = 0; next }
inJob && tag == "hard_req_queue" { sub(/@.*/, "", value); entry[tag] = entry[tag] (entry[tag] == "" ? "" : ",") value; next }
inJob && /<hard_request name="h_rt"/ { entry["h_rt"] = value; next }
inJob { entry[tag] = value; next }
{ instance[tag] = value }

function take(    row, at) {
	row = entry["JB_job_number"] SUBSEP entry["tasks"]
	if (part == "@holds") { held[row]; return }
	if (!(row in state)) rows[++count] = row
	state[row] = entry["state"] ""; name[row] = entry["JB_name"] ""; user[row] = entry["JB_owner"] ""
	cores[row] += entry["slots"]
	# qstat has the time of submission only while a job waits, and then that of its start.
	submitTime[row] = entry["JB_submission_time"] ""; startTime[row] = entry["JAT_start_time"] ""; limit[row] = entry["h_rt"] ""
	if ("predecessor_jobs" in entry || "ad_predecessor_jobs" in entry) depends[row]
	if (split(instance["name"], at, "@") < 2) { queue[row] = entry["hard_req_queue"] ""; return }
	queue[row] = at[1]
	nodes[row] = nodes[row] " " at[2]
	slots[row] = slots[row] " " at[2] "*" entry["slots"]
	if (instance["state"] ~ /u/) silent[row] = at[2]
}

# The lines about the whole cluster come first, and count only if the job has none of its own.
function explain(line) {
	if (line ~ /turned off|dropped because it|hold state|error state/) return
	if (line ~ /^All queues/) general[id] = line
	else if (told[id]++ < 3) why[id] = why[id] (told[id] > 1 ? "; " : "") line
}

# gawk 5.2 crashes if a function is given an element that was never set.
function known(key) { return (id, key) in detail ? detail[id, key] : "" }

function show(key, value) { if (value != "") print key "=" value }

function unescaped(text) {
	gsub(/&lt;/, "<", text); gsub(/&gt;/, ">", text); gsub(/&quot;/, "\"", text); gsub(/&apos;/, "'", text); gsub(/&amp;/, "\\&", text)
	return text
}

function swap(text, old, new,    at, done) {
	while ((at = index(text, old)) > 0) { done = done substr(text, 1, at - 1) new; text = substr(text, at + length(old)) }
	return done text
}

# Where Grid Engine itself puts a stream.
function file(stream, letter, task, node,    path, home, job) {
	path = known(stream "_path_list"); home = known("sge_o_home"); job = known("job_name")
	sub(/^NONE:NONE:/, "", path)
	path = swap(swap(swap(path, "$JOB_ID", id), "$JOB_NAME", job), "$TASK_ID", task == "" ? 0 : task)
	path = swap(swap(swap(path, "$HOME", home), "$USER", known("owner")), "$HOSTNAME", node)
	if (path !~ /^\//) path = ((id, "cwd") in detail ? known("cwd") : home) "/" path
	if (path !~ /\/$/ && system("test -d '" swap(path, "'", "'\\''") "'") == 0) path = path "/"
	return path ~ /\/$/ ? path job "." letter id (task == "" ? "" : "." task) : path
}

# Turns "Thu Dec 31 23:44:13 2026", in UTC, into seconds since 1970. Years are counted from March, so that a leap day comes last.
function seconds(date,    at, month, year, days) {
	if (ENVIRON["TZ"] != "UTC0" || split(date, at, /[ :]+/) != 7) return ""
	month = (index("MarAprMayJunJulAugSepOctNovDecJanFeb", at[2]) - 1) / 3
	year = at[7] - (month >= 10)
	days = 365 * year + int(year / 4) - int(year / 100) + int(year / 400) + int((153 * month + 2) / 5) + at[3] - 719469
	return sprintf("%.0f", ((days * 24 + at[4]) * 60 + at[5]) * 60 + at[6])
}

function report(row, task,    error, first) {
	print "job " id
	show("task", task); show("nativeState", state[row]); show("name", unescaped(name[row])); show("user", user[row])
	show("queue", queue[row]); show("cores", cores[row]); show("hosts", substr(nodes[row], 2)); show("silent", silent[row] "")
	show("slots", substr(slots[row], 2)); show("limit", limit[row]); show("submitTime", submitTime[row]); show("startTime", startTime[row])
	if (row in depends && !(row in held)) show("waits", "dependency")
	if (!((id, "owner") in detail)) return
	error = "error reason " (task == "" ? 1 : task + 0)
	show("context", known("context")); show("begins", known("execution_time"))
	show("script", known("script_file")); show("arguments", known("job_args")); show("from", known("sge_o_workdir"))
	show("submitted", seconds(known("submission_time")))
	if (state[row] ~ /E/) show("error", known((id, error) in detail ? error : "error"))
	if (state[row] ~ /q/) { show("why", id in why ? why[id] : general[id] ""); return }
	if (known("context") ~ /slipway=/ || known("script_file") == "") return
	split(nodes[row], first, " ")
	show("stdout", file("stdout", "o", task, first[1] ""))
	show("stderr", known("merge") == "y" ? file("stdout", "o", task, first[1] "") : file("stderr", "e", task, first[1] ""))
}

END {
	# Jobs in error are looked at first.
	for (pass = choose ? 1 : 2; pass <= 2; pass++) for (i = 1; i <= count; i++) {
		split(rows[i], parts, SUBSEP)
		id = parts[1]
		if (filtered && !(id in wanted)) continue
		if (!choose) report(rows[i], parts[2] "")
		else if (!(id in chosen) && (pass == 2 || state[rows[i]] ~ /E/) && (most == 0 || taken < most)) {
			chosen[id]
			printf "%s%s", (taken++ % 200 ? "," : "\n"), id
		}
	}
}
