#!/usr/bin/perl
# Stands between a scheduler and a user's script, so as to record the script's end, and is noticed by neither.
#
#   supervisor.pl JOURNAL STOP_SIGNAL STDOUT_MIRROR STDERR_MIRROR TASK APPEND JOB_SCRIPT_COMMAND...
#
# Where the scheduler has made this process the leader of a group, the script leads a group of its own. So what it
# sends to its group stays there, and what the scheduler sends must be passed on. Two sentinels tell how far a signal
# has come by itself:
#
#   caught by                      it was sent to          so it goes on to
#   the supervisor alone           the job's first process the script
#   the sentinel in its group too  that process's group    the script's group, if it has one
#   the sentinel outside it too    every process           nobody
#
# The job's standard error is on 9. This loads no module, since some systems package them apart.

my ($journal, $stop_signal, $stdout_mirror, $stderr_mirror, $task, $append, @job_script) = @ARGV;
# These are waitpid's WNOHANG and WUNTRACED.
my ($no_hang, $untraced) = (1, 2);
# A scheduler that signals every process does so one by one, and gets this many seconds to come to the sentinels.
my $spread = 0.15;
my @catchable = grep { !/^(KILL|STOP|CHLD|CLD|IOT|POLL|UNUSED|NUM3[23]|__.*)$/ } keys %SIG;
my ($script, @caught, @mirrors, $stopped);

sub record {
    my $file;
    open($file, ">>:raw", $journal) and syswrite($file, "\@@_\n");
}

# Waits that long at most for a pipe to have data or to end. A signal cuts the wait short, and the time left is returned too.
sub await_pipe {
    my ($pipe, $seconds) = @_;
    my $ready = "";
    vec($ready, fileno $pipe, 1) = 1 if $pipe;
    my ($count, $left) = select($ready, undef, undef, $seconds);
    return ($count > 0, $count < 0 ? $left : 0);
}

sub await_pipe_fully {
    my ($pipe, $left) = @_;
    my $ready;
    ($ready, $left) = await_pipe($pipe, $left) while $left > 0;
    return $ready;
}

# ---------- The sentinels. Each answers a byte with a line that names the signals which it has caught.

sub new_sentinel {
    my $sentinel = { caught => {} };
    pipe($sentinel->{asked}, $sentinel->{ask}) and pipe($sentinel->{answered}, $sentinel->{answer}) or exit 125;
    binmode $sentinel->{$_} for qw(asked ask answered answer);
    return $sentinel;
}

sub answer {
    my ($sentinel) = @_;
    syswrite($sentinel->{answer}, join(" ", splice @caught) . "\n");
}

sub watch_inside {
    my ($inside) = @_;
    while (1) {
        next unless await_pipe_fully($inside->{asked}, 3600);
        sysread($inside->{asked}, my $request, 1) or exit;
        answer($inside);
    }
}

# Nobody can catch STOP and KILL. The outer sentinel is the inner one's parent, so it sees what these do to the group.
sub watch_outside {
    my ($outside, $inner_pid) = @_;
    my ($paused, $killed, $request);
    setpgrp;
    $SIG{CHLD} = sub { };
    while ($request ne "e") {
        if (waitpid($inner_pid, $no_hang | $untraced) > 0) {
            my $is_stop = (${^CHILD_ERROR_NATIVE} & 0xff) == 0x7f;
            $killed = !$is_stop;
            $paused = kill("STOP", -$script) if $is_stop;
        }
        next unless (await_pipe($outside->{asked}, 1))[0];
        # The supervisor was killed.
        sysread($outside->{asked}, $request, 1) or kill("KILL", -$script, $script), exit;
        # The STOP from here may have come after a CONT for all, so that one must be passed on.
        if ($paused && grep { $_ eq "CONT" } @caught) {
            @caught = grep { $_ ne "CONT" } @caught;
            $paused = 0;
        }
        answer($outside) if $request ne "e";
    }
    # The script has ended. What it has left running must not escape a scheduler that now kills the group.
    while (!$killed && kill(0, -$script)) {
        await_pipe(undef, 1);
        $killed = waitpid($inner_pid, $no_hang) > 0;
    }
    kill("KILL", -$script) if $killed;
    exit;
}

sub start_sentinels {
    my ($gate) = @_;
    my ($inside, $outside) = (new_sentinel(), new_sentinel());
    my $pid = fork // exit 125;
    return ($inside, $outside) if $pid;
    my $job_stderr;
    open($job_stderr, ">&=", 9) and close $job_stderr;
    close $_ for $gate, \*STDIN, \*STDOUT, $outside->{ask};
    $SIG{$_} = sub { push @caught, $_[0] } for @catchable;
    my $inner_pid = fork // exit;
    watch_outside($outside, $inner_pid) if $inner_pid;
    close $inside->{ask};
    watch_inside($inside);
}

# Adds to a sentinel's count of each signal.
sub ask {
    my ($sentinel) = @_;
    syswrite($sentinel->{ask}, "?");
    await_pipe_fully($sentinel->{answered}, 5) and sysread($sentinel->{answered}, my $names, 1 << 16) or return;
    $sentinel->{caught}{$_}++ for split " ", $names;
}

# ---------- The mirrors of output that the scheduler holds back.

sub open_mirror {
    my ($descriptor, $path) = @_;
    my $mirror = {};
    -f "/proc/$$/fd/$descriptor" and open($mirror->{from}, "<:raw", "/proc/$$/fd/$descriptor")
        and open($mirror->{to}, ">>:raw", $path) and push @mirrors, $mirror;
}

sub update_mirrors {
    for my $mirror (@mirrors) {
        my $size = -s $mirror->{from};
        # The script has emptied the file.
        $mirror->{done} = 0, sysseek($mirror->{from}, 0, 0) if $size < $mirror->{done};
        while ($mirror->{done} < $size) {
            my $count = sysread($mirror->{from}, my $block, 1 << 20) or last;
            # A mirror that outgrows a limit on files is no matter of the script's.
            local $SIG{XFSZ} = "IGNORE";
            syswrite($mirror->{to}, $block);
            $mirror->{done} += $count;
        }
    }
}

# ---------- The supervisor.

# The script waits at a gate until all is ready for signals. Being forked first, it has the scheduler's dispositions.
sub start_script {
    pipe(my $wait, my $gate) or exit 125;
    binmode $_ for $wait, $gate;
    my $leads = getpgrp == $$;
    $script = fork // exit 125;
    setpgrp($script, $script) if $leads;
    return $gate if $script;
    close $gate;
    sysread($wait, my $byte, 1) or exit 125;
    exec { $job_script[0] } @job_script, "script", $task, $append;
    exit 125;
}

sub note_signal {
    my ($signal) = @_;
    push @caught, $signal;
    record("saw", $signal);
    record("stop", $signal) if $signal eq $stop_signal;
}

sub is_stop { return $_[0] eq "TERM" || $_[0] eq $stop_signal }

sub pass_signals_on {
    my ($inside, $outside) = @_;
    my @signals = splice @caught;
    await_pipe_fully(undef, $spread);
    ask($_) for $inside, $outside;
    for my $signal (@signals) {
        if ($outside->{caught}{$signal}) {
            # Some schedulers signal the group and then every process, which the script would have taken for one signal.
            @caught = grep { $_ ne $signal } @caught;
            $stopped ||= is_stop($signal);
        } elsif ($inside->{caught}{$signal}) {
            $inside->{caught}{$signal}--;
            $stopped ||= is_stop($signal);
            kill($signal, -$script);
        } else {
            record("passed", $signal);
            kill($signal, $script);
        }
    }
    # The counts are kept only for signals that have come here meanwhile.
    $_->{caught} = {} for @caught ? () : ($inside, $outside);
}

# Has the job script record the end, and returns whether that holds the job to have run.
sub record_end {
    my ($status) = @_;
    my $number = $status & 127;
    record("killed") if $number;
    $stopped ||= grep { is_stop($_) } @caught;
    my $pid = fork // return 1;
    if (!$pid) {
        $SIG{$_} = "IGNORE" for @catchable;
        exec { $job_script[0] } @job_script, "ended", $task, $number ? 128 + $number : $status >> 8, $number, $stopped || "";
        exit;
    }
    waitpid($pid, 0);
    return $? >> 8 != 1;
}

sub end_as_script_did {
    my ($status) = @_;
    my $number = $status & 127 or exit $status >> 8;
    $SIG{$_} = "DEFAULT" for @catchable;
    # A core of this process could replace the script's.
    exec "/bin/sh", "-c", 'ulimit -c 0; kill "-$0" $$; exit $(($0 + 128))', $number;
}

my $gate = start_script();
# This hides the arguments and the environment from pkill, and from the search for ranks.
$0 = "slipway";
my ($inside, $outside) = start_sentinels($gate);
close $_->{answer} for $inside, $outside;
ask($_) for $inside, $outside;
open_mirror(1, $stdout_mirror) if $stdout_mirror;
open_mirror(9, $stderr_mirror) if $stderr_mirror ne $stdout_mirror;
$SIG{$_} = \&note_signal for @catchable;
$SIG{CHLD} = sub { };
syswrite($gate, "!");

until (waitpid($script, $no_hang) > 0) {
    await_pipe(undef, 0.25) unless @caught;
    update_mirrors();
    pass_signals_on($inside, $outside) if @caught;
}
my $status = $?;
update_mirrors();
$status = 1 << 8 unless record_end($status);
syswrite($outside->{ask}, "e");
end_as_script_did($status);
