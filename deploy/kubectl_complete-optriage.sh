#!/bin/sh
# kubectl runs this, from PATH, to complete the arguments of "kubectl optriage".
exec kubectl-optriage __complete "$@"
