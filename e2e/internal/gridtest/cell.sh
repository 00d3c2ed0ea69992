#!/bin/sh
# Makes a cell in $SGE_ROOT as Debian's init_cluster does, but with its spool beside it.
set -eu
umask 022
programs=/usr/lib/gridengine share=/usr/share/gridengine
common=$SGE_ROOT/default/common
arch=$("$share/util/arch")
cd "$SGE_ROOT"
mkdir -p bin lib utilbin "$common" spool/db spool/qmaster spool/execd
ln -s "$share/util" util
for folder in bin lib utilbin; do ln -s "$programs" "$folder/$arch"; done

echo head >"$common/act_qmaster"
[ -z "${LAST_ID-}" ] || echo "$LAST_ID" >spool/qmaster/jobseqnum
echo test >"$common/cluster_name"
sed -e 's/^admin_user .*/admin_user none/' \
	-e "s|^spooling_params .*|spooling_params $SGE_ROOT/spool/db|" \
	-e "s|^binary_path .*|binary_path $SGE_ROOT/bin|" \
	-e "s|^qmaster_spool_dir .*|qmaster_spool_dir $SGE_ROOT/spool/qmaster|" \
	"$share/default-bootstrap" >"$common/bootstrap"
# Accounting still lags behind a job's end, though less than by default.
sed -e "s|^execd_spool_dir .*|execd_spool_dir $SGE_ROOT/spool/execd|" \
	-e 's|^mailer .*|mailer /bin/true|' \
	-e 's/^\(min_[ug]id\) .*/\1 0/' \
	-e "s/ flush_time=[0-9:]*/ accounting_flush_time=00:00:0${ACCOUNTING_LAG:-5}/" \
	-e 's/^load_report_time .*/load_report_time 00:00:05/' \
	"$share/default-configuration" >configuration

$programs/spoolinit berkeleydb libspoolb "$SGE_ROOT/spool/db" init
$programs/spooldefaults configuration configuration
$programs/spooldefaults complexes util/resources/centry
$programs/spooldefaults usersets util/resources/usersets
$programs/spooldefaults managers root
