import { testGuardIn } from './guard.ts';

testGuardIn('javascript', 'python');
