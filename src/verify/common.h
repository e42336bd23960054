/*
 * common.h
 *		What the self-checks share.
 *
 * The checks of this folder exist only in a build with assertions.  In any
 * other their calls are empty macros.
 */
#ifndef SJ_VERIFY_COMMON_H
#define SJ_VERIFY_COMMON_H
#ifdef USE_ASSERT_CHECKING

extern void sj_verify_fail(const char *what, const char *where);
extern bool sj_verify_may_call(Oid function);

#endif
#endif /* SJ_VERIFY_COMMON_H */
