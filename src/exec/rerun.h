/*
 * rerun.h
 *		What the join node keeps when it is run again.
 */
#ifndef SJ_EXEC_RERUN_H
#define SJ_EXEC_RERUN_H

#include "exec/node.h"

extern void sj_rerun_init(SjNode *node);
extern void sj_rerun(SjNode *node);
extern void sj_forget_run(SjNode *node);

#endif /* SJ_EXEC_RERUN_H */
