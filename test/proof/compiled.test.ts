import { testGuardIn } from './guard.ts';

testGuardIn('go', 'rust', 'java');
