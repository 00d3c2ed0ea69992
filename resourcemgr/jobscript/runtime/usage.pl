#!/usr/bin/perl
# Records the CPU seconds of the processes that this one has waited for, and the peak memory of the largest, in KiB.
#
#   usage.pl STATUS rank TABLE OFFSET        into a rank's slot
#   usage.pl STATUS job JOURNAL              into the journal
#   usage.pl STATUS job JOURNAL TABLE RANKS  the same for the job's ranks together, if each has recorded its own
#
# It exits with STATUS, whatever fails. The status KILL ends its whole process group instead.
# It loads no module, since some systems package them apart.

my ($status, $role, $file, @rest) = @ARGV;

# The number of getrusage, by the e_machine of a 64-bit ELF file: x86-64, POWER, AArch64 and RISC-V.
my %getrusage = (62 => 98, 21 => 77, 183 => 165, 243 => 165);

# Returns 0 if it cannot tell.
sub peak_of_children {
    open(my $program, "<", "/proc/self/exe") or return 0;
    sysread($program, my $header, 20);
    my ($class, $machine) = unpack("x4 C x13 S", $header);
    my ($children, $usage) = (-1, "\0" x 256);
    return 0 unless $class == 2 && $getrusage{$machine} && syscall($getrusage{$machine}, $children, $usage) == 0;
    return unpack("x32 l!", $usage);
}

sub of_children {
    my (undef, undef, $user, $system) = times;
    return ($user + $system, peak_of_children());
}

sub of_ranks {
    my ($path, $ranks) = @_;
    my ($seconds, $peak) = (0, 0);
    open(my $table, "<", $path) or return;
    while (<$table>) {
        next unless /used ([\d.]+) (\d+)$/;
        ($seconds, $peak, $ranks) = ($seconds + $1, $2 > $peak ? $2 : $peak, $ranks - 1);
    }
    return $ranks == 0 ? ($seconds, $peak) : ();
}

if ($role eq "rank") {
    open(my $table, "+<", $file);
    sysseek($table, $rest[0], 0) and syswrite($table, join(" ", "used", of_children()) . "\n");
} else {
    # The job has ended, so its folder may be on its way out. ">>" would put the journal back.
    open(my $journal, "+<", $file);
    sysseek($journal, 0, 2) and syswrite($journal, join(" ", '@used', @rest ? of_ranks(@rest) : of_children()) . "\n");
}
kill("KILL", 0) if $status eq "KILL";
exit $status;
